#include "support/secrets.h"

#include "support/files.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/names.h"
#include "support/secret_names.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

/* Text can hold a shorter value by chance, so it counts only after its lead, or as a word of its own. */
enum { SHORTEST_ALONE = 6, SHORTEST_NUMBER_ALONE = 10, SHORTEST_WITHIN_A_WORD = 12 };

typedef struct {
    char *variable, *lead, *value;
} secret;

static struct {
    secret *at;
    size_t count, capacity;
} noted;

static bool stands_alone(const char *value)
{
    return strlen(value) >= (value[strspn(value, "0123456789")] ? SHORTEST_ALONE : SHORTEST_NUMBER_ALONE);
}

/* The one that was noted last. */
static const secret *secret_named(const char *variable)
{
    for (size_t i = noted.count; i-- > 0;)
        if (strcmp(noted.at[i].variable, variable) == 0)
            return &noted.at[i];
    return NULL;
}

/* A variable keeps its name. Anything else takes one that has the value. Failing that, --api-key becomes
 * API_KEY, with a number if that is taken. The caller frees it. */
static char *variable_for(const cc_secret_place *place, const char *value)
{
    const size_t dashes = strspn(place->lead, "-");

    if (place->name_length && !isdigit((unsigned char)*place->lead) &&
        strspn(place->lead, CC_ALPHANUMERIC "_") >= place->name_length)
        return cc_format("%.*s", (int)place->name_length, place->lead);
    for (size_t i = 0; stands_alone(value) && i < noted.count; i++)
        if (strcmp(noted.at[i].value, value) == 0)
            return cc_copy_string(noted.at[i].variable);

    char *stem = !place->name_length
                     ? cc_copy_string("URL_PASSWORD")
                     : cc_format("%s%.*s", isdigit((unsigned char)place->lead[dashes]) ? "_" : "",
                                 (int)(place->name_length - dashes), place->lead + dashes);
    for (char *letter = stem; *letter; letter++)
        *letter = (char)(isalnum((unsigned char)*letter) ? toupper((unsigned char)*letter) : '_');

    char *variable = cc_copy_string(stem);
    for (int number = 2; secret_named(variable) && strcmp(secret_named(variable)->value, value) != 0;
         number++) {
        free(variable);
        variable = cc_format("%s_%d", stem, number);
    }
    free(stem);
    return variable;
}

/* Unless `limit` is NULL, only a secret that starts before it. */
static void note(void *limit, const cc_secret_place *place)
{
    char *value = cc_format("%.*s", (int)place->length, place->value),
         *lead = cc_format("%.*s", (int)(place->value - place->lead), place->lead);
    size_t i = 0;

    while (i < noted.count && (strcmp(noted.at[i].value, value) != 0 || strcmp(noted.at[i].lead, lead) != 0))
        i++;
    if (i == noted.count && (!limit || place->lead < (char *)limit)) {
        char *variable = variable_for(place, value);

        noted.at = cc_reserve(noted.at, &noted.capacity, noted.count + 1, sizeof *noted.at);
        noted.at[noted.count++] = (secret){variable, lead, value};
    } else {
        free(value);
        free(lead);
    }
}

void cc_note_secrets_in(const char *text)
{
    cc_each_secret(text, NULL, note, NULL);
}

static void find_any(void *found, const cc_secret_place *place)
{
    *(bool *)found |= place->length > 0;
}

static void note_word(const char *command, const char *word, const char *limit)
{
    const size_t length = strspn(word, CC_ALPHANUMERIC "_");
    bool is_secret = false;

    /* A URL with a password is best referred to by the variable that holds it. */
    if (length && word[length] == '=' && !strchr(word, ' ') && (strstr(word, "://") || strchr(word, '@')))
        cc_each_secret(word + length + 1, NULL, find_any, &is_secret);
    if (is_secret)
        note(NULL, &(cc_secret_place){word, word + length + 1, length, strlen(word + length + 1)});
    cc_each_secret(command, word, note, (void *)limit);
}

void cc_note_setting(const char *setting)
{
    note_word(setting, setting, NULL);
}

void cc_note_own_secrets(int argc, char **argv)
{
    cc_text command = {0};

    /* Not what their values merely mention, as a commit message may. */
    for (char **setting = environ; *setting; setting++)
        note_word(*setting, *setting, *setting + strcspn(*setting, " \n"));
    for (int i = 0; i < argc; i++)
        cc_text_add_shown_word(&command, argv[i]);
    cc_text_free(&command);
}

/* A value such as "review" or "postgres" can be part of a path by chance. */
static bool joins(const secret *s, char before, char after)
{
    const char *letters =
        s->value[strspn(s->value, "abcdefghijklmnopqrstuvwxyz")] ? CC_ALPHANUMERIC : CC_ALPHANUMERIC "/_-";

    return before && after && strchr(letters, before) && strchr(letters, after);
}

static bool follows_lead(const secret *s, const char *text, const char *at)
{
    const size_t lead = strlen(s->lead);

    return (size_t)(at - text) >= lead && strncmp(at - lead, s->lead, lead) == 0;
}

/* Where the secret next stands, from `from` on; or NULL. */
static const char *find(const secret *s, const char *text, const char *from)
{
    const size_t length = strlen(s->value);

    for (const char *at = from; (at = strstr(at, s->value)); at++)
        if (length >= SHORTEST_WITHIN_A_WORD ||
            (!joins(s, at[length - 1], at[length]) &&
             (follows_lead(s, text, at) ||
              (stands_alone(s->value) && (at == text || !joins(s, at[-1], *at))))))
            return at;
    return NULL;
}

bool cc_holds_secret(const char *text)
{
    for (size_t i = 0; i < noted.count; i++)
        if (find(&noted.at[i], text, text))
            return true;
    return false;
}

/* Gets the plain text before a secret, and the secret's variable, which is NULL at the end. */
typedef void piece_visitor(void *context, const char *plain, size_t length, const char *variable);

/* Of secrets that start at one place, the longest counts, and then the one whose name stands there. */
static size_t claim(const secret *s, const char *text, const char *at)
{
    return 2 * strlen(s->value) + follows_lead(s, text, at);
}

/* Splits the text from `rest` on. */
static void split(const char *text, const char *rest, piece_visitor *visit, void *context)
{
    const char **next = cc_alloc(noted.count, sizeof *next);

    for (size_t i = 0; i < noted.count; i++)
        next[i] = find(&noted.at[i], text, rest);
    for (;;) {
        const secret *first = NULL;
        const char *at = NULL;

        for (size_t i = 0; i < noted.count; i++) {
            next[i] = next[i] && next[i] < rest ? find(&noted.at[i], text, rest) : next[i];
            if (next[i] && (!first || next[i] < at ||
                            (next[i] == at && claim(&noted.at[i], text, at) > claim(first, text, at)))) {
                first = &noted.at[i];
                at = next[i];
            }
        }
        visit(context, rest, first ? (size_t)(at - rest) : strlen(rest), first ? first->variable : NULL);
        if (!first)
            break;
        rest = at + strlen(first->value);
    }
    free((void *)next);
}

typedef struct {
    cc_text text;
    json_t *names;
} redaction;

static void add_with_placeholder(void *context, const char *plain, size_t length, const char *variable)
{
    redaction *r = context;

    cc_text_append(&r->text, plain, length);
    if (variable)
        cc_text_add(&r->text, "${%s}", variable);
    if (variable && r->names)
        cc_json_add_once(r->names, json_string(variable));
}

char *cc_redacted(const char *text, json_t *names)
{
    redaction r = {.names = names};

    split(text, text, add_with_placeholder, &r);
    return r.text.bytes;
}

char *cc_safe_message(const char *message)
{
    cc_note_secrets_in(message);
    return cc_redacted(message, NULL);
}

static void add_with_reference(void *word, const char *plain, size_t length, const char *variable)
{
    char *piece = cc_format("%.*s", (int)length, plain);
    cc_text quoted = {0};

    if (length)
        cc_text_add_shell_word(&quoted, piece);
    cc_text_add(word, "%s", cc_text_string(&quoted));
    if (variable)
        cc_text_add(word, "\"$%s\"", variable);
    cc_text_free(&quoted);
    free(piece);
}

void cc_text_add_shown_word(cc_text *command, const char *word)
{
    cc_text shown = {0};

    /* The word is read where it stands, and then replaced. */
    cc_text_add_item(command, " ", "%s", word);

    const char *own = command->bytes + command->length - strlen(word);
    note_word(command->bytes, own + (cc_starts_with(word, "--env=") ? strlen("--env=") : 0), NULL);
    split(command->bytes, own, add_with_reference, &shown);
    command->length -= strlen(word);
    cc_text_add(command, "%s", shown.length ? shown.bytes : "''");
    cc_text_free(&shown);
}

bool cc_option_takes_secrets(const char *option)
{
    char *name = cc_format("%.*s", (int)strcspn(option, "= "), option);
    const bool takes = cc_same_name(name, "env") || cc_same_name(name, "launcher");

    free(name);
    return takes;
}

/* Follows a command line of collcheck. Starts as {0}. */
typedef struct {
    bool is_at_value, is_watched;
} position;

static bool can_hold_secrets(position *p, const char *word, size_t length)
{
    const bool is_option = cc_starts_with(word + (*word == '\''), "-") &&
                           cc_option_takes_secrets(word + (*word == '\'')),
               can = p->is_watched || p->is_at_value || is_option;

    p->is_at_value = is_option && !memchr(word, '=', length);
    p->is_watched |= length == 2 && cc_starts_with(word, "--");
    return can;
}

void cc_text_add_own_command(cc_text *command, int argc, char **argv)
{
    position p = {0};

    for (int i = 0; i < argc; i++)
        (can_hold_secrets(&p, argv[i], strlen(argv[i])) ? cc_text_add_shown_word
                                                        : cc_text_add_shell_word)(command, argv[i]);
}

char *cc_redacted_command(const char *command)
{
    redaction r = {0};
    position p = {0};

    for (const char *start = command, *end = start; *start; start = end += *end == ' ') {
        for (bool is_quoted = false; *end && (is_quoted || *end != ' ');
             end += *end == '\\' && !is_quoted && end[1] ? 2 : 1)
            is_quoted ^= *end == '\'';

        char *so_far = cc_format("%.*s", (int)(end - command), command);
        if (can_hold_secrets(&p, start, (size_t)(end - start)))
            split(so_far, so_far + (start - command), add_with_placeholder, &r);
        else
            cc_text_append(&r.text, start, (size_t)(end - start));
        cc_text_append(&r.text, end, *end == ' ');
        free(so_far);
    }
    return r.text.bytes;
}

char *cc_unredacted(const char *text, const json_t *names, const char **missing)
{
    cc_text whole = {0};

    for (const char *start; (start = strstr(text, "${"));) {
        const size_t length = strcspn(start + 2, "}");
        const char *name = NULL;

        for (size_t i = 0; start[2 + length] && i < json_array_size(names); i++)
            if (strlen(cc_json_text_at(names, i)) == length &&
                cc_starts_with(start + 2, cc_json_text_at(names, i)))
                name = cc_json_text_at(names, i);

        const char *value = !name ? "${" : secret_named(name) ? secret_named(name)->value : getenv(name);
        if (!value) {
            *missing = name;
            cc_text_free(&whole);
            return NULL;
        }
        cc_text_add(&whole, "%.*s%s", (int)(start - text), text, value);
        text = start + 2 + (name ? length + 1 : 0);
    }
    cc_text_add(&whole, "%s", text);
    return whole.bytes;
}

/* Does the text end in the first part of `whole`? */
static bool ends_within(const cc_text *text, const char *whole)
{
    for (size_t length = 1; whole[length - 1] && whole[length] && length <= text->length; length++)
        if (memcmp(text->bytes + text->length - length, whole, length) == 0)
            return true;
    return false;
}

void cc_write_redacted(int fd, cc_text *pending, bool is_last)
{
    redaction r = {0};
    bool must_wait = false;

    for (const secret *s = noted.at; s && !is_last && s < noted.at + noted.count; s++) {
        char *whole = cc_format("%s%s", s->lead, s->value);

        must_wait |= ends_within(pending, stands_alone(s->value) ? s->value : whole);
        free(whole);
    }
    if (must_wait)
        return;
    for (size_t at = 0; pending->length && at <= pending->length; at += strlen(pending->bytes + at) + 1) {
        cc_text_append(&r.text, "", at > 0);
        split(pending->bytes + at, pending->bytes + at, add_with_placeholder, &r);
    }
    cc_write_all(fd, r.text.bytes, r.text.length);
    cc_text_free(&r.text);
    cc_text_free(pending);
}
