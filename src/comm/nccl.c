/* NCCL's calls on GPU memory, each queued on the stream that is its last argument. The first
 * argument is the link that `open` gave. */
#include "backend/cuda/toolkit.h"
#include "backend/library.h"
#include "comm/job.h"
#include "comm/module.h"
#include "comm/nccl_api.h"

#include <string.h>

/* Its communicator lasts until the process ends: destroying one can wait for the other ranks. */
typedef struct {
    DRIVER_FUNCTIONS(LIBRARY_MEMBER)
    NCCL_FUNCTIONS(LIBRARY_MEMBER)
    CUcontext context, host_context;
    ncclComm_t communicator;
} Link;

static int bind_libraries(Link *table) {
    const char *missing = NULL;
    void *library = dlopen("libnccl.so.2", RTLD_LAZY | RTLD_LOCAL);
    LibrarySearch search = {"libnccl", 2, 2, .advice = "install NCCL"};
    if (!library && toolkit_open_library(&search, &library) != STATUS_OK)
        return 0;
    NCCL_FUNCTIONS(LIBRARY_BIND)
    library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return 0;
    DRIVER_FUNCTIONS(LIBRARY_BIND)
    return !missing;
}

/* (ordinal) gives a link and the card's place on the bus, or nothing without NCCL. */
static int open_link(lua_State *L) {
    int ordinal = comm_int(L, 1);
    Link *link = lua_newuserdatauv(L, sizeof *link, 0);
    CUdevice device = 0;
    char place[32] = "";
    if (!bind_libraries(link) || link->cuDeviceGet(&device, ordinal) != CUDA_SUCCESS ||
        link->cuDeviceGetPCIBusId(place, sizeof place, device) != CUDA_SUCCESS ||
        link->cuDevicePrimaryCtxRetain(&link->context, device) != CUDA_SUCCESS)
        return 0;
    lua_pushstring(L, place);
    return 2;
}

/* NCCL works on the GPU whose context is current. */
static Link *enter(lua_State *L) {
    Link *link = lua_touserdata(L, 1);
    link->cuCtxGetCurrent(&link->host_context);
    link->cuCtxSetCurrent(link->context);
    return link;
}

/* Returns no Lua results. */
static int leave(lua_State *L, const Link *link, ncclResult_t result) {
    link->cuCtxSetCurrent(link->host_context);
    if (result != ncclSuccess)
        comm_raise(L, "NCCL failed (GPUOPS_NCCL=0 does without it)",
                   link->ncclGetErrorString(result));
    return 0;
}

/* (link) gives the string that every rank passes to `connect`. */
static int new_id(lua_State *L) {
    ncclUniqueId id;
    const Link *link = enter(L);
    leave(L, link, link->ncclGetUniqueId(&id));
    lua_pushlstring(L, id.internal, sizeof id.internal);
    return 1;
}

/* (link, id) */
static int connect_ranks(lua_State *L) {
    ncclUniqueId id;
    memcpy(id.internal, luaL_checkstring(L, 2), sizeof id.internal);
    Link *link = enter(L);
    return leave(L, link, link->ncclCommInitRank(&link->communicator, job.size, id, job.rank));
}

static size_t count_at(lua_State *L, int index) {
    return (size_t)lua_tointeger(L, index);
}

/* (link, from, to, count, dtype, operation, stream) */
static int allreduce(lua_State *L) {
    static const ncclDataType_t types[] = {ncclInt32,  ncclUint32,  ncclInt64,
                                           ncclUint64, ncclFloat32, ncclFloat64};
    static const ncclRedOp_t operations[] = {ncclSum, ncclProd, ncclMax, ncclMin};
    ncclDataType_t type = types[comm_check_dtype(L, 5)];
    ncclRedOp_t operation = operations[comm_check_operation(L, 6)];
    const Link *link = enter(L);
    return leave(L, link,
                 link->ncclAllReduce(comm_address(L, 2), comm_address(L, 3), count_at(L, 4), type,
                                     operation, link->communicator, comm_address(L, 7)));
}

/* (link, from, to, bytes, root, stream) */
static int broadcast(lua_State *L) {
    int root = comm_int(L, 5);
    const Link *link = enter(L);
    return leave(L, link,
                 link->ncclBroadcast(comm_address(L, 2), comm_address(L, 3), count_at(L, 4),
                                     ncclUint8, root, link->communicator, comm_address(L, 6)));
}

/* (link, from, to, bytes of one rank, stream) */
static int allgather(lua_State *L) {
    const Link *link = enter(L);
    return leave(L, link,
                 link->ncclAllGather(comm_address(L, 2), comm_address(L, 3), count_at(L, 4),
                                     ncclUint8, link->communicator, comm_address(L, 5)));
}

/* Pops a list {address, bytes, peer, is_sent}. */
static ncclResult_t queue_move(lua_State *L, const Link *link, CUstream stream) {
    int move = lua_gettop(L);
    for (int field = 1; field <= 4; field++)
        lua_rawgeti(L, move, field);
    void *address = comm_address(L, move + 1);
    size_t bytes = count_at(L, move + 2);
    int peer = (int)lua_tointeger(L, move + 3), is_sent = lua_toboolean(L, move + 4);
    lua_settop(L, move - 1);
    return is_sent ? link->ncclSend(address, bytes, ncclUint8, peer, link->communicator, stream)
                   : link->ncclRecv(address, bytes, ncclUint8, peer, link->communicator, stream);
}

/* (link, list of moves, stream) makes them all at once. */
static int exchange(lua_State *L) {
    const Link *link = enter(L);
    ncclResult_t result = link->ncclGroupStart();
    for (int move = 1; result == ncclSuccess && lua_rawgeti(L, 2, move) == LUA_TTABLE; move++)
        result = queue_move(L, link, comm_address(L, 3));
    ncclResult_t ending = link->ncclGroupEnd();
    return leave(L, link, result != ncclSuccess ? result : ending);
}

const luaL_Reg comm_nccl_functions[] = {
    {"open", open_link},        {"new_id", new_id},
    {"connect", connect_ranks}, {"allreduce", allreduce},
    {"broadcast", broadcast},   {"allgather", allgather},
    {"exchange", exchange},     {NULL, NULL},
};
