#include "support/error.h"

#include <stdarg.h>
#include <stdio.h>

cc_status(cc_fail)(cc_error *err, cc_status status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    return status;
}

cc_status(cc_fail_at)(cc_error *err, cc_status status, const char *place_format, ...)
{
    cc_error cause = *err, place;
    va_list arguments;

    va_start(arguments, place_format);
    vsnprintf(place.message, sizeof place.message, place_format, arguments);
    va_end(arguments);
    return cc_fail(err, status, "%s: %s", place.message, cause.message);
}
