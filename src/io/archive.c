#include "io/archive.h"

#include "io/libraries.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    SIGNATURE_BYTES = 4,
    EMPTY_ARCHIVE_BYTES = 22,
    STORED = 0,
    FLAG_ENCRYPTED = 1 << 0,
    FLAG_UTF8_NAME = 1 << 11,
    MADE_ON_UNIX = 3 << 8 | 45,
    REGULAR_FILE_MODE = 0100644,
    MEMORY_LEVEL = 8,
    PIECE_BYTES = 1 << 30, /* minizip counts in 32 bits */
};

static const char member_signature[] = "PK\3\4", empty_signature[] = "PK\5\6";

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
    void *handle = ((ArchiveReader *)source)->handle;
    for (*given = 0; *given < wanted;) {
        int count =
            minizip.unzReadCurrentFile(handle, (char *)bytes + *given, piece_of(wanted - *given));
        if (count < 0)
            return FAIL("damaged archive: the data cannot be decompressed");
        if (count == 0)
            break;
        *given += (size_t)count;
    }
    return STATUS_OK;
}

Status archive_reader_open(ArchiveReader *reader, InputFile *file) {
    /* minizip refuses an archive with no members. */
    if (file->source.size == EMPTY_ARCHIVE_BYTES && has_signature(file, empty_signature))
        return STATUS_OK;
    TRY(minizip_open());
    zlib_filefunc64_def functions = stream_functions();
    unz_global_info64 about;
    reader->handle = minizip.unzOpen2_64(file->stream, &functions);
    if (!reader->handle || minizip.unzGetGlobalInfo64(reader->handle, &about) != UNZ_OK)
        return FAIL("truncated or damaged zip archive: no directory of members ends it");
    reader->source.read = read_member;
    reader->members_left = about.number_entry;
    reader->bytes_left = (uint64_t)file->source.size;
    return STATUS_OK;
}

static Status check_member(const ArchiveReader *reader, const unz_file_info64 *member) {
    if (member->size_filename >= sizeof reader->name)
        return FAIL("a member's name is %lu bytes long", member->size_filename);
    if (member->flag & FLAG_ENCRYPTED)
        return FAIL("member '%s' is encrypted", reader->name);
    if (member->compression_method != STORED && member->compression_method != Z_DEFLATED)
        return FAIL("member '%s' is compressed by method %lu; only deflate can be read",
                    reader->name, member->compression_method);
    uint64_t ratio = member->compression_method == STORED ? 1 : DEFLATE_MAX_RATIO;
    if (member->compressed_size > reader->bytes_left ||
        member->uncompressed_size > member->compressed_size * ratio)
        return FAIL("damaged archive: member '%s' claims %" PRIu64
                    " bytes, more than the file can hold",
                    reader->name, (uint64_t)member->uncompressed_size);
    return STATUS_OK;
}

Status archive_reader_next(ArchiveReader *reader) {
    unz_file_info64 member;
    if ((reader->started && minizip.unzGoToNextFile(reader->handle) != UNZ_OK) ||
        minizip.unzGetCurrentFileInfo64(reader->handle, &member, reader->name,
                                        sizeof reader->name - 1, NULL, 0, NULL, 0) != UNZ_OK)
        return FAIL("damaged archive: its directory of members cannot be read");
    TRY(check_member(reader, &member));
    reader->started = true;
    reader->members_left--;
    reader->bytes_left -= member.compressed_size; /* so that members cannot share their bytes */
    reader->source.size = (int64_t)member.uncompressed_size;
    return STATUS_OK;
}

Status archive_reader_begin(ArchiveReader *reader) {
    if (minizip.unzOpenCurrentFile(reader->handle) != UNZ_OK)
        return FAIL("damaged archive: the member's header differs from the directory");
    return STATUS_OK;
}

Status archive_reader_end(ArchiveReader *reader) {
    char extra;
    size_t given;
    TRY(read_member(&reader->source, &extra, 1, &given));
    if (given > 0)
        return FAIL("damaged archive: more bytes follow than the header describes");
    if (minizip.unzCloseCurrentFile(reader->handle) != UNZ_OK)
        return FAIL("damaged archive: the checksum is wrong");
    return STATUS_OK;
}

void archive_reader_close(ArchiveReader *reader) {
    if (reader->handle)
        (void)minizip.unzClose(reader->handle);
    reader->handle = NULL;
}

/* Writing -------------------------------------------------------------------------------------- */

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
    writer->handle = minizip.zipOpen2_64(file->stream, APPEND_STATUS_CREATE, NULL, &functions);
    return writer->handle ? STATUS_OK : FAIL_HOST_MEMORY();
}

/* As in NumPy, every member is zip64 and has one date, so equal arrays give equal files. */
Status archive_writer_begin(ArchiveWriter *writer, const char *name, bool compressed) {
    if (strlen(name) >= ARCHIVE_NAME_BYTES)
        return FAIL("the name is too long");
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

Status archive_writer_finish(ArchiveWriter *writer) {
    void *handle = writer->handle;
    writer->handle = NULL;
    return written(minizip.zipClose(handle, NULL));
}

void archive_writer_close(ArchiveWriter *writer) {
    if (writer->handle)
        (void)minizip.zipClose(writer->handle, NULL);
    writer->handle = NULL;
}
