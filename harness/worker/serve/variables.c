#include "harness/worker/serve/variables.h"

#include "support/json.h"
#include "support/secret_names.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

json_t *cc_variables_at_start(const json_t *prefixes)
{
    json_t *variables = json_object();
    FILE *file = fopen("/proc/self/environ", "re");
    char *setting = NULL;
    size_t capacity = 0;

    while (file && getdelim(&setting, &capacity, '\0', file) > 0) {
        const size_t length = strcspn(setting, "=");

        for (size_t i = 0; setting[length] && i < json_array_size(prefixes); i++)
            if (cc_starts_with(setting, cc_json_text_at(prefixes, i)))
                json_object_setn_new(variables, setting, length,
                                     cc_is_secret_name(setting, length) ? json_true()
                                                                        : cc_json_text(setting + length + 1));
    }
    if (file)
        fclose(file);
    free(setting);
    return variables;
}
