/* How the core reports failure: a status, with a message kept for the calling thread. */
#ifndef GPUOPS_BASE_STATUS_H
#define GPUOPS_BASE_STATUS_H

typedef enum {
    STATUS_OK,
    STATUS_ERROR,
    /* An error of earlier work, whose message starts with the line that asked for that. */
    STATUS_EARLIER_ERROR,
    /* Nothing is lost: the caller collects garbage and makes the same call again. */
    STATUS_COLLECT,
} Status;

enum { STATUS_MESSAGE_BYTES = 8192 };

/* Replaces this thread's message. An argument may be status_message(), to add context. */
void status_describe(const char *format, ...) __attribute__((format(printf, 1, 2)));

const char *status_message(void);

/* Macros, so that static analysis sees which status a failing path returns. */
#define FAIL(...) (status_describe(__VA_ARGS__), STATUS_ERROR)
#define FAIL_HOST_MEMORY() FAIL("out of host memory")

#define TRY(call)                                                                                  \
    do {                                                                                           \
        Status tried_ = (call);                                                                    \
        if (tried_ != STATUS_OK)                                                                   \
            return tried_;                                                                         \
    } while (0)

#endif
