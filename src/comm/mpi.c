/* MPI's calls on host memory. Counts are ints, so the caller cuts up what is larger. */
#include "comm/job.h"
#include "comm/module.h"

#include <assert.h>
#include <string.h>
#include <xxhash.h>

/* Returns no Lua results. */
static int check(lua_State *L, int result) {
    if (result != MPI_SUCCESS) {
        char cause[MPI_MAX_ERROR_STRING] = "";
        int length = 0;
        MPI_Error_string(result, cause, &length);
        comm_raise(L, "MPI failed", cause);
    }
    return 0;
}

/* () gives the rank, the size, the rank on this machine, and the machine's name. */
static int join(lua_State *L) {
    char machine[MPI_MAX_PROCESSOR_NAME];
    int length = 0;
    check(L, job_join());
    check(L, MPI_Get_processor_name(machine, &length));
    lua_pushinteger(L, job.rank);
    lua_pushinteger(L, job.size);
    lua_pushinteger(L, job.local_rank);
    lua_pushlstring(L, machine, (size_t)length);
    return 4;
}

/* (text, flag) gives whether all ranks have that text, and whether all set the flag. */
static int vote(lua_State *L) {
    size_t length = 0;
    const char *text = luaL_checklstring(L, 1, &length);
    Ballot ballot = {.digest = XXH3_64bits(text, length), .flag = (uint64_t)lua_toboolean(L, 2)};
    MPI_Request request;
    check(L, job_begin_vote(&ballot, &request));
    check(L, MPI_Wait(&request, MPI_STATUS_IGNORE));
    lua_pushboolean(L, ballot_is_unanimous(&ballot));
    lua_pushboolean(L, ballot.flag != 0);
    return 2;
}

/* (text) gives a list of every rank's. */
static int gather_texts(lua_State *L) {
    const char *text = luaL_checkstring(L, 1);
    int length = (int)lua_rawlen(L, 1), total = 0;
    int *lengths = lua_newuserdatauv(L, 2 * sizeof(int) * (size_t)job.size, 0);
    int *starts = lengths + job.size;
    check(L, MPI_Allgather(&length, 1, MPI_INT, lengths, 1, MPI_INT, job.world));
    for (int rank = 0; rank < job.size; total += lengths[rank++])
        starts[rank] = total;
    char *texts = lua_newuserdatauv(L, (size_t)total, 0);
    check(L, MPI_Allgatherv(text, length, MPI_BYTE, texts, lengths, starts, MPI_BYTE, job.world));
    lua_createtable(L, job.size, 0);
    for (int rank = 0; rank < job.size; rank++) {
        lua_pushlstring(L, texts + starts[rank], (size_t)lengths[rank]);
        lua_rawseti(L, -2, rank + 1);
    }
    return 1;
}

/* (from, to, count, dtype, operation) */
static int allreduce(lua_State *L) {
    const MPI_Datatype types[] = {MPI_INT32_T,  MPI_UINT32_T, MPI_INT64_T,
                                  MPI_UINT64_T, MPI_FLOAT,    MPI_DOUBLE};
    const MPI_Op operations[] = {MPI_SUM, MPI_PROD, MPI_MAX, MPI_MIN};
    return check(L, MPI_Allreduce(comm_address(L, 1), comm_address(L, 2), comm_int(L, 3),
                                  types[comm_check_dtype(L, 4)],
                                  operations[comm_check_operation(L, 5)], job.world));
}

/* (from, to, bytes, root) */
static int broadcast(lua_State *L) {
    int bytes = comm_int(L, 3), root = comm_int(L, 4);
    assert(root < job.size);
    if (job.rank == root)
        memcpy(comm_address(L, 2), comm_address(L, 1), (size_t)bytes);
    return check(L, MPI_Bcast(comm_address(L, 2), bytes, MPI_BYTE, root, job.world));
}

/* (from, to, bytes of one rank) */
static int allgather(lua_State *L) {
    int bytes = comm_int(L, 3);
    return check(L, MPI_Allgather(comm_address(L, 1), bytes, MPI_BYTE, comm_address(L, 2), bytes,
                                  MPI_BYTE, job.world));
}

static MPI_Request *push_request(lua_State *L) {
    return lua_newuserdatauv(L, sizeof(MPI_Request), 0);
}

/* (address, bytes, peer, is_sent, is_scattered) gives a request. */
static int post(lua_State *L) {
    void *address = comm_address(L, 1);
    int bytes = comm_int(L, 2), peer = comm_int(L, 3), is_sent = lua_toboolean(L, 4);
    assert(peer < job.size);
    int tag = lua_toboolean(L, 5) ? TAG_SCATTER : TAG_ELEMENTS;
    MPI_Request *request = push_request(L);
    check(L, is_sent ? MPI_Isend(address, bytes, MPI_BYTE, peer, tag, job.world, request)
                     : MPI_Irecv(address, bytes, MPI_BYTE, peer, tag, job.world, request));
    return 1;
}

/* (text, peer) gives a request, until the end of which the caller keeps the text. */
static int post_header(lua_State *L) {
    const char *text = luaL_checkstring(L, 1);
    int length = (int)lua_rawlen(L, 1), peer = comm_int(L, 2);
    assert(length > 0); /* an empty header says that the rank has ended */
    check(L, MPI_Isend(text, length, MPI_BYTE, peer, TAG_HEADER, job.world, push_request(L)));
    return 1;
}

/* (peer) gives a text, or nothing if the peer has ended. Word of that is left for the exit. */
static int receive_header(lua_State *L) {
    int peer = comm_int(L, 1), length = 0;
    MPI_Status status;
    check(L, MPI_Probe(peer, TAG_HEADER, job.world, &status));
    check(L, MPI_Get_count(&status, MPI_BYTE, &length));
    if (length == 0)
        return 0;
    char *text = lua_newuserdatauv(L, (size_t)length, 0);
    check(L, MPI_Recv(text, length, MPI_BYTE, peer, TAG_HEADER, job.world, MPI_STATUS_IGNORE));
    lua_pushlstring(L, text, (size_t)length);
    return 1;
}

/* (request) */
static int await(lua_State *L) {
    return check(L, MPI_Wait(lua_touserdata(L, 1), MPI_STATUS_IGNORE));
}

const luaL_Reg comm_mpi_functions[] = {
    {"join", join},
    {"vote", vote},
    {"gather_texts", gather_texts},
    {"allreduce", allreduce},
    {"broadcast", broadcast},
    {"allgather", allgather},
    {"post", post},
    {"post_header", post_header},
    {"receive_header", receive_header},
    {"await", await},
    {NULL, NULL},
};
