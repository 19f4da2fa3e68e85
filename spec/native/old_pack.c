/* old_pack PATH: writes an empty pack as another version of gpuops would. */
#include <stdint.h>
#include <stdio.h>
#include <xxhash.h>

int main(int count, char **words) {
    struct {
        char magic[8];
        uint64_t checksum;
        char version[24], later_fields[40];
    } pack = {"GPUOPACK", 0, "0.0.7", ""};
    pack.checksum = XXH3_64bits(pack.version, sizeof pack.version + sizeof pack.later_fields);
    FILE *file = count == 2 ? fopen(words[1], "wb") : NULL;
    return !file || fwrite(&pack, sizeof pack, 1, file) != 1 || fclose(file) != 0;
}
