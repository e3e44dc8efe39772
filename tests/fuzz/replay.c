/* Gives a fuzz target each file on the command line, where there is no libFuzzer. */
#include "fuzz.h"

#include <sys/stat.h>

int main(int count, char **paths)
{
    REQUIRE(count > 1);
    for (int i = 1; i < count; i++) {
        fprintf(stderr, "%s\n", paths[i]);
        struct stat status;
        FILE *file = fopen(paths[i], "rb");
        REQUIRE(file && fstat(fileno(file), &status) == 0);
        size_t size = (size_t)status.st_size;
        uint8_t *bytes = malloc(size + !size);
        REQUIRE(bytes && fread(bytes, 1, size, file) == size);
        LLVMFuzzerTestOneInput(bytes, size);
        free(bytes);
        fclose(file);
    }
    return 0;
}
