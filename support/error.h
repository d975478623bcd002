/* support/error.h - did the harness work, and if not, why?
 *
 * A status is never a verdict on the library under test. */
#ifndef CC_SUPPORT_ERROR_H
#define CC_SUPPORT_ERROR_H

#define CC_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

typedef enum {
    CC_OK,
    CC_ERR_INPUT,       /* the user's options or files are wrong */
    CC_ERR_SYSTEM,      /* a launch, a write or an allocation failed */
    CC_ERR_UNSUPPORTED, /* the backend cannot make this call */
    CC_ERR_LIBRARY,     /* the library under test returned an error */
    CC_ERR_INTERRUPTED, /* a signal asked the run to stop */
} cc_status;

typedef struct {
    char message[2048];
} cc_error;

/* Local. Writes the message and returns `status`, so that a failure is one statement. */
cc_status cc_fail(cc_error *err, cc_status status, const char *format, ...) CC_PRINTF(3, 4);

/* Local. Puts "PLACE: " before the message that `err` holds, and returns `status`. */
cc_status cc_fail_at(cc_error *err, cc_status status, const char *place_format, ...) CC_PRINTF(3, 4);

/* The analyser cannot see that these return their status, and would follow paths where a failure succeeds. */
#ifdef __clang_analyzer__
#define cc_fail(err, status, ...) (cc_fail(err, status, __VA_ARGS__), (cc_status)(status))
#define cc_fail_at(err, status, ...) (cc_fail_at(err, status, __VA_ARGS__), (cc_status)(status))
#endif

#endif
