#include "harness/backends/torch/python.h"

#include <stdlib.h>

static cc_python_callback *python;

void cc_set_python_callback(cc_python_callback *callback)
{
    python = callback;
}

cc_status cc_ask_python(const char *method, json_t *arguments, json_t **answer, cc_error *err)
{
    enum { REPLY_BYTES = 16384 };
    char *text = json_dumps(arguments, JSON_COMPACT), reply[REPLY_BYTES];

    *reply = '\0';

    const cc_status status = (cc_status)python(method, text ? text : "[]", reply, sizeof reply);
    free(text);
    json_decref(arguments);
    if (answer)
        *answer = status == CC_OK ? json_loads(reply, JSON_DECODE_ANY, NULL) : NULL;
    return status == CC_OK ? CC_OK : cc_fail(err, status, "%s", reply);
}

cc_status cc_ask_python_for(const char *method, json_t *arguments, json_int_t *number, cc_error *err)
{
    json_t *answer = NULL;
    const cc_status status = cc_ask_python(method, arguments, &answer, err);

    *number = json_is_true(answer) + json_integer_value(answer);
    json_decref(answer);
    return status;
}

void cc_tell_python(const char *method, json_t *arguments)
{
    cc_error unused;

    cc_ask_python(method, arguments, NULL, &unused);
}
