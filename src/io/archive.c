#include "io/archive.h"

#include "base/lock.h"
#include "io/libraries.h"

#include <endian.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    SIGNATURE_BYTES = 4,
    STORED = 0,
    FLAG_UTF8_NAME = 1 << 11,
    ZIP64_VERSION = 45,
    ZIP64_END_BYTES = 56,
    ZIP64_LOCATOR_BYTES = 20,
    PLAIN_END_BYTES = 22,
    MADE_ON_UNIX = 3 << 8 | ZIP64_VERSION,
    REGULAR_FILE_MODE = 0100644,
    MEMORY_LEVEL = 8,
    PIECE_BYTES = 1 << 30, /* minizip counts in 32 bits */
};

static const char member_signature[] = "PK\3\4", empty_signature[] = "PK\5\6",
                  zip64_signature[] = "PK\6\6";

static Status fail_long_name(void) {
    return FAIL("a member's name is too long: the limit is %d bytes", ARCHIVE_NAME_BYTES - 1);
}

/* Reading -------------------------------------------------------------------------------------- */

static bool has_signature(const InputFile *file, const char *signature) {
    char lead[SIGNATURE_BYTES];
    return pread(fileno(file->stream), lead, sizeof lead, 0) == sizeof lead &&
           memcmp(lead, signature, sizeof lead) == 0;
}

bool archive_detect(const InputFile *file) {
    return file->source.size != SOURCE_SIZE_UNKNOWN &&
           (has_signature(file, member_signature) || has_signature(file, empty_signature));
}

static Status read_member(ByteSource *source, void *bytes, size_t wanted, size_t *given) {
    zip_file_t *member = ((ArchiveReader *)source)->member;
    for (*given = 0; *given < wanted;) {
        int64_t count = libzip.zip_fread(member, (char *)bytes + *given, wanted - *given);
        if (count < 0)
            return FAIL("damaged archive: %s", libzip.zip_file_strerror(member));
        if (count == 0)
            break;
        *given += (size_t)count;
    }
    return STATUS_OK;
}

Status archive_check_count(uint64_t members) {
    if (members > ARCHIVE_MAX_MEMBERS)
        return FAIL("an archive has at most %d members", ARCHIVE_MAX_MEMBERS);
    return STATUS_OK;
}

static uint64_t integer_at(const char *place, size_t bytes) {
    uint64_t value = 0;
    memcpy(&value, place, bytes);
    return le64toh(value);
}

/* What the zip64 end of the directory says, or 0. libzip tells only after loading them all. */
static uint64_t declared_members(FILE *stream, int64_t file_bytes) {
    enum { COUNT_OFFSET = 32 };
    char end[ZIP64_END_BYTES];
    int64_t place = file_bytes - PLAIN_END_BYTES - ZIP64_LOCATOR_BYTES - ZIP64_END_BYTES;
    bool is_there = pread(fileno(stream), end, sizeof end, place) == sizeof end &&
                    memcmp(end, zip64_signature, SIGNATURE_BYTES) == 0;
    return is_there ? integer_at(end + COUNT_OFFSET, 8) : 0;
}

Status archive_reader_open(ArchiveReader *reader, InputFile *file) {
    TRY(archive_check_count(declared_members(file->stream, file->source.size)));
    TRY(libzip_open());
    int descriptor = fcntl(fileno(file->stream), F_DUPFD_CLOEXEC, 0), error = 0;
    if (descriptor < 0)
        return FAIL("%m");
    /* Here and below, libzip converts dates, which takes the C library's lock on the time zone. */
    fork_defer();
    reader->archive = libzip.zip_fdopen(descriptor, 0, &error);
    fork_allow();
    if (!reader->archive) {
        (void)close(descriptor);
        if (error == ZIP_ER_MEMORY)
            return FAIL_HOST_MEMORY();
        return FAIL("truncated or damaged zip archive: its directory of members cannot be read");
    }
    reader->source.read = read_member;
    reader->count = (uint64_t)libzip.zip_get_num_entries(reader->archive, 0);
    reader->bytes_left = reader->file_bytes = (uint64_t)file->source.size;
    return archive_check_count(reader->count);
}

void archive_reader_rewind(ArchiveReader *reader) {
    reader->visited = 0;
    reader->bytes_left = reader->file_bytes;
}

static Status check_member(const ArchiveReader *reader, const zip_stat_t *member) {
    if (strlen(member->name) >= sizeof reader->name)
        return fail_long_name();
    if (member->encryption_method != ZIP_EM_NONE)
        return FAIL("member '%s' is encrypted", member->name);
    if (member->comp_method != STORED && member->comp_method != Z_DEFLATED)
        return FAIL("member '%s' is compressed by method %d; only deflate can be read",
                    member->name, member->comp_method);
    uint64_t ratio = member->comp_method == STORED ? 1 : DEFLATE_MAX_RATIO;
    if (member->comp_size > reader->bytes_left || member->size > member->comp_size * ratio)
        return FAIL("damaged archive: member '%s' claims %" PRIu64
                    " bytes, more than the file can hold: deflate expands at most %d times",
                    member->name, member->size, DEFLATE_MAX_RATIO);
    return STATUS_OK;
}

Status archive_reader_next(ArchiveReader *reader) {
    zip_stat_t member;
    fork_defer();
    int failed = libzip.zip_stat_index(reader->archive, reader->visited++, 0, &member);
    fork_allow();
    if (failed)
        return FAIL("damaged archive: %s", libzip.zip_strerror(reader->archive));
    TRY(check_member(reader, &member));
    memcpy(reader->name, member.name, strlen(member.name) + 1);
    reader->bytes_left -= member.comp_size; /* so that members cannot share their bytes */
    reader->source.size = (int64_t)member.size;
    return STATUS_OK;
}

Status archive_reader_begin(ArchiveReader *reader) {
    fork_defer();
    reader->member = libzip.zip_fopen_index(reader->archive, reader->visited - 1, 0);
    fork_allow();
    return reader->member ? STATUS_OK
                          : FAIL("damaged archive: %s", libzip.zip_strerror(reader->archive));
}

static void close_member(ArchiveReader *reader) {
    if (reader->member)
        (void)libzip.zip_fclose(reader->member);
    reader->member = NULL;
}

/* libzip verifies the checksum when a read meets the end. */
Status archive_reader_end(ArchiveReader *reader) {
    char extra;
    size_t given;
    TRY(read_member(&reader->source, &extra, 1, &given));
    close_member(reader);
    return given ? FAIL("damaged archive: more bytes follow than the header describes") : STATUS_OK;
}

void archive_reader_close(ArchiveReader *reader) {
    close_member(reader);
    if (reader->archive)
        libzip.zip_discard(reader->archive);
    reader->archive = NULL;
}

/* Writing -------------------------------------------------------------------------------------- */

static void *lend_stream(void *unused, const void *stream, int mode) {
    (void)unused;
    (void)mode;
    return (void *)stream;
}

static int keep_stream(void *unused, void *stream) {
    (void)unused;
    (void)stream;
    return 0;
}

/* With these, minizip takes an open stream in place of a path, and leaves it open. */
static zlib_filefunc64_def stream_functions(void) {
    zlib_filefunc64_def functions;
    minizip.fill_fopen64_filefunc(&functions);
    functions.zopen64_file = lend_stream;
    functions.zclose_file = keep_stream;
    return functions;
}

static unsigned piece_of(size_t bytes) {
    return bytes < PIECE_BYTES ? (unsigned)bytes : PIECE_BYTES;
}

static Status written(int code) {
    if (code == ZIP_OK)
        return STATUS_OK;
    return code == ZIP_ERRNO ? FAIL("%m") : FAIL("minizip failed with code %d", code);
}

static Status write_member(ByteSink *sink, const void *bytes, size_t count) {
    void *handle = ((ArchiveWriter *)sink)->handle;
    for (size_t done = 0; done < count; done += PIECE_BYTES)
        TRY(written(minizip.zipWriteInFileInZip(handle, (const char *)bytes + done,
                                                piece_of(count - done))));
    return STATUS_OK;
}

Status archive_writer_open(ArchiveWriter *writer, OutputFile *file) {
    if (ftello(file->stream) < 0)
        return FAIL("an archive cannot be written to a pipe");
    TRY(minizip_open());
    zlib_filefunc64_def functions = stream_functions();
    writer->sink.write = write_member;
    writer->stream = file->stream;
    writer->handle = minizip.zipOpen2_64(file->stream, APPEND_STATUS_CREATE, NULL, &functions);
    return writer->handle ? STATUS_OK : FAIL_HOST_MEMORY();
}

/* As in NumPy, every member is zip64 and has one date, so equal arrays give equal files. */
Status archive_writer_begin(ArchiveWriter *writer, const char *name, bool compressed) {
    if (strlen(name) >= ARCHIVE_NAME_BYTES)
        return fail_long_name();
    writer->count++;
    zip_fileinfo about = {.tmz_date = {.tm_mday = 1, .tm_year = 1980},
                          .external_fa = (uLong)REGULAR_FILE_MODE << 16};
    return written(minizip.zipOpenNewFileInZip4_64(
        writer->handle, name, &about, NULL, 0, NULL, 0, NULL, compressed ? Z_DEFLATED : STORED,
        compressed ? Z_DEFAULT_COMPRESSION : Z_NO_COMPRESSION, false, -MAX_WBITS, MEMORY_LEVEL,
        Z_DEFAULT_STRATEGY, NULL, 0, MADE_ON_UNIX, FLAG_UTF8_NAME, true));
}

Status archive_writer_end(ArchiveWriter *writer) {
    return written(minizip.zipCloseFileInZip(writer->handle));
}

static void append_integer(Text *record, uint64_t value, size_t bytes) {
    value = htole64(value);
    text_append_bytes(record, &value, bytes);
}

/* minizip 1.1 writes the zip64 end of a directory only for a large file, and not for many members.
 * It goes before the plain end, which says where the directory lies. */
static Status add_zip64_end(const ArchiveWriter *writer) {
    enum {
        SIZE_OFFSET = 12,
    };
    FILE *stream = writer->stream;
    off_t place = ftello(stream) - PLAIN_END_BYTES;
    char end[PLAIN_END_BYTES];
    if (fflush(stream) != 0 || pread(fileno(stream), end, sizeof end, place) != sizeof end)
        return FAIL("%m");
    if (declared_members(stream, place + PLAIN_END_BYTES) > 0)
        return STATUS_OK;
    uint64_t size = integer_at(end + SIZE_OFFSET, 4), start = (uint64_t)place - size;
    const uint64_t fields[][2] = {{ZIP64_END_BYTES - 12, 8},
                                  {MADE_ON_UNIX, 2},
                                  {ZIP64_VERSION, 2},
                                  {0, 8},
                                  {writer->count, 8},
                                  {writer->count, 8},
                                  {size, 8},
                                  {start, 8},
                                  {integer_at("PK\6\7", SIGNATURE_BYTES), 8},
                                  {(uint64_t)place, 8},
                                  {1, 4}};
    Text records = {0};
    text_append(&records, zip64_signature);
    for (size_t k = 0; k < sizeof fields / sizeof *fields; k++)
        append_integer(&records, fields[k][0], fields[k][1]);
    text_append_bytes(&records, end, sizeof end);
    Status status = text_status(&records);
    if (status == STATUS_OK && (fseeko(stream, place, SEEK_SET) != 0 ||
                                fwrite(records.data, records.length, 1, stream) != 1))
        status = FAIL("%m");
    text_free(&records);
    return status;
}

Status archive_writer_finish(ArchiveWriter *writer) {
    void *handle = writer->handle;
    writer->handle = NULL;
    TRY(written(minizip.zipClose(handle, NULL)));
    return writer->count > UINT16_MAX ? add_zip64_end(writer) : STATUS_OK;
}

void archive_writer_close(ArchiveWriter *writer) {
    if (writer->handle)
        (void)minizip.zipClose(writer->handle, NULL);
    writer->handle = NULL;
}
