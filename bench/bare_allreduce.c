/* bare-allreduce COUNT REPEATS: prints the median seconds of MPI_Allreduce on COUNT floats. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int compare(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median_seconds(float *from, float *to, int count, double *seconds, int repeats) {
    for (int k = 0; k < count; k++)
        from[k] = 1;
    for (int repeat = 0; repeat < repeats; repeat++) {
        MPI_Barrier(MPI_COMM_WORLD);
        double start = MPI_Wtime();
        MPI_Allreduce(from, to, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
        seconds[repeat] = MPI_Wtime() - start;
    }
    qsort(seconds, (size_t)repeats, sizeof *seconds, compare);
    return seconds[repeats / 2];
}

int main(int argc, char **argv) {
    if (argc != 3)
        return EXIT_FAILURE;
    int count = (int)strtol(argv[1], NULL, 10), repeats = (int)strtol(argv[2], NULL, 10), rank = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    float *floats = malloc(2 * sizeof *floats * (size_t)count);
    double *seconds = malloc(sizeof *seconds * (size_t)repeats);
    if (floats && seconds) {
        double median = median_seconds(floats, floats + count, count, seconds, repeats);
        if (rank == 0)
            printf("%g\n", median);
    }
    free(floats);
    free(seconds);
    return MPI_Finalize();
}
