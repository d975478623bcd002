#include "support/secret_names.h"

#include "support/memory.h"
#include "support/text.h"

#include <ctype.h>
#include <regex.h>
#include <stdlib.h>

#define NAME_LETTERS CC_ALPHANUMERIC "_.-"
#define QUOTES "'\""
#define SPACES " \t\r\n"
#define FILE_ENDINGS "py|sh|json|ya?ml|toml|txt|pem"

/* A name is matched as its words, each with a space on either side. Letter case does not count. */
typedef enum {
    SECRET_NAME,
    PLAIN_NAME,
    PLURAL_NAME,
    PLAIN_VALUE,
    COUNT,
    SETTER,
    SHELL,
    LOGIN,
    GAP,
    PREFIX
} rule;

static const char *const patterns[] = {
    [SECRET_NAME] =
        "(token|secret|pass(w(or)?d|phrase|code)|credential|[a-z]{2}key)s? |([^y]|[^b]y)pass |"
        " (keys?|auth|authorization|pwd?|pat|jwt|cookie|creds|sas|sig|signature|bearer|webhook|dsn) ",
    [PLAIN_NAME] =
        "^ (pwd $|num )| ((eos|bos|pad|unk|sep|cls|mask) token( id)?|(dataset|label|sort) keys?|file|"
        "path|dir|sock|socket|name|username|type|mode|method|checking|size|len|length|count|"
        "heads|" FILE_ENDINGS ") $",
    [PLURAL_NAME] = " (tokens|keys) ",
    /* A switch, as in PasswordAuthentication=no; what stands for a secret; or a file. */
    [PLAIN_VALUE] = "^(-?[0-9]{0,2}|no|yes|off|on|false|true|none|auto|value|[$][{][a-z0-9_]+}|"
                    "[.]{1,2}/[a-z0-9_./-]+|[a-z0-9_./~-]+[.](" FILE_ENDINGS "))$",
    [COUNT] = "^[0-9][0-9_.e]{0,13}[kmbt]?$",
    /* These take a name, and then its value. */
    [SETTER] = "^(-g?env|--?g?mca|--(prte|pmix)mca|setenv)[^a-z0-9_.-]",
    /* And these take shell text. */
    [SHELL] = "^(-[a-z]*c|--launcher|--wrap|eval)[^a-z0-9_.-]",
    /* And these, USER:PASSWORD. */
    [LOGIN] = "^(-u|--(proxy-)?user)[ \t=]",
    [GAP] = "^([ \t]|\\\\\n)+",
    /* Of a value, but not secret: a scheme of HTTP, or the variable for which the value is a default. */
    [PREFIX] = "^((basic|bearer|token) +|\"?[$][{][a-z0-9_]+:?[-=])",
};

/* The length of the match, or 0. */
static size_t match(rule which, const char *text)
{
    static regex_t compiled[CC_COUNT_OF(patterns)];
    static bool is_compiled[CC_COUNT_OF(patterns)];
    regmatch_t found;

    if (!is_compiled[which] && regcomp(&compiled[which], patterns[which], REG_EXTENDED | REG_ICASE) != 0)
        abort();
    is_compiled[which] = true;
    return regexec(&compiled[which], text, 1, &found, 0) == 0 ? (size_t)(found.rm_eo - found.rm_so) : 0;
}

/* The caller frees it. */
static char *words_of(const char *name, size_t length)
{
    cc_text words = {0};

    cc_text_append(&words, " ", 1);
    for (const unsigned char *at = (const unsigned char *)name, *end = at + length; at < end; at++) {
        if (isalpha(*at))
            cc_text_append(&words, at, 1);
        if (isalpha(*at) && (at + 1 == end || !isalpha(at[1]) || (islower(*at) && isupper(at[1]))))
            cc_text_append(&words, " ", 1);
    }
    return words.bytes;
}

bool cc_is_secret_name(const char *name, size_t length)
{
    char *words = words_of(name, length);
    const bool is_secret = match(SECRET_NAME, words) && !match(PLAIN_NAME, words);

    free(words);
    return is_secret;
}

typedef struct {
    const char *text, *word;
    cc_secret_visitor *visit;
    void *context;
} scan;

static bool is_one_of(char letter, const char *letters)
{
    return letter && strchr(letters, letter);
}

static const char *word_before(const scan *s, const char *at)
{
    while (at > s->text && strchr(SPACES "\\", at[-1]))
        at--;
    while (at > s->text && strchr(NAME_LETTERS, at[-1]))
        at--;
    return at;
}

static void offer(const scan *s, cc_secret_place place)
{
    char *words = words_of(place.lead, place.name_length),
         *value = cc_format("%.*s", (int)place.length, place.value);

    if (place.length && (!s->word || place.value >= s->word) && !match(PLAIN_VALUE, value) &&
        !(match(PLURAL_NAME, words) && match(COUNT, value)))
        s->visit(s->context, &place);
    free(words);
    free(value);
}

/* Between single quotes, a dollar sign is just that. */
static bool is_reference(const char *value)
{
    const char *at = value + strspn(value, QUOTES "\\");

    return (at == value || at[-1] != '\'') &&
           (*at == '`' || (*at == '$' && (isalpha((unsigned char)at[1]) || is_one_of(at[1], "_{("))));
}

/* The quote that ends the one at `open`; or NULL. */
static const char *closing(const char *open)
{
    const char *at = open + 1;

    while (*at && *at != *open)
        at += *at == '\\' && *open == '"' && at[1] ? 2 : 1;
    return *at ? at : NULL;
}

/* As the shell would end it, or at one of `more`; or where a list such as A=1,B=2 goes on. */
static const char *value_end(const char *value, const char *more)
{
    for (const char *at = value;; at++) {
        const bool is_quote = is_one_of(*at, QUOTES);

        if (*at == '\\' && at[1])
            at++;
        else if (is_quote && closing(at) && (at == value || !strchr(SPACES ",;)]}", at[1])))
            at = closing(at);
        else if (is_quote || strchr(SPACES ";&|<>)`", *at) || strchr(more, *at) ||
                 (*at == ',' && at[1 + strspn(at + 1, NAME_LETTERS)] == '='))
            return at;
    }
}

/* As after `sh -c` or `ssh HOST`, where NAME=VALUE is only the first word of many. */
static bool is_shell_text(const scan *s, const char *word)
{
    const char *before = word_before(s, word), *ssh = strstr(s->text, "ssh ");

    return before < word && (match(SHELL, before) ||
                             (ssh && ssh < before && *before != '-' && !cc_starts_with(before, "env ")));
}

/* Where the value starts, if the name up to `end` introduces one; or NULL. */
static const char *value_after(const scan *s, const char *name, const char *end)
{
    const bool is_quoted = name > s->text && is_one_of(name[-1], QUOTES),
               is_prose = name - s->text > 1 && name != s->word &&
                          (name[-1] == '/' || (name[-1] == ' ' && isalpha((unsigned char)name[-2]) &&
                                               name + strspn(name, "abcdefghijklmnopqrstuvwxyz") == end));
    const char *gap = end + (is_quoted ? strspn(end, QUOTES "\\,") : 0), *next = gap + match(GAP, gap);

    if (*end == '=')
        return end + 1;
    if (*next == '=' || (*next == ':' && *name != '-' && !is_prose && (next == end || is_quoted)))
        return next + 1 + match(GAP, next + 1);
    if (cc_starts_with(name, "sshpass") && cc_starts_with(next, "-p"))
        return next + 2 + match(GAP, next + 2);
    /* Another option may follow a switch, but few with one dash are as long as a secret. */
    if (next == end || cc_starts_with(next, "--") ||
        (*next == '-' && strcspn(next, SPACES) <= strlen("-ppn")))
        return NULL;
    return *name == '-' || cc_starts_with(name, "Bearer ") || match(SETTER, word_before(s, name)) ? next
                                                                                                  : NULL;
}

static void visit_named(const scan *s, const char *name, size_t length)
{
    const bool is_expanded = name - s->text >= 2 && cc_starts_with(name - 2, "${");

    length = is_expanded ? strspn(name, CC_ALPHANUMERIC "_") : length;

    const char *value = is_expanded ? name - 2 : value_after(s, name, name + length), *end = NULL;

    if (!value || (name > s->text && name[-1] == '$') || !cc_is_secret_name(name, length))
        return;

    /* A value that starts a word, or whose name does, is all the rest of the word. */
    const char *quote = name > s->text && is_one_of(name[-1], QUOTES) ? name - 1 : NULL;
    const bool has_colon = memchr(name, ':', is_expanded ? 0 : (size_t)(value - name)),
               is_whole = value == s->word || (name == s->word && !is_shell_text(s, name));
    const size_t prefix = is_whole && !has_colon ? 0 : match(PREFIX, value);
    const bool is_default = memchr(value, '{', prefix);

    value += prefix;
    if ((!is_whole || has_colon) && is_reference(value))
        return;
    if (is_whole)
        end = value + strlen(value);
    else if (is_default)
        end = strchr(value, '}');
    else if (quote && !is_one_of(name[length], QUOTES "\\,") && !is_shell_text(s, quote))
        end = closing(quote);
    if (!end)
        end = value_end(value, has_colon || quote ? ",}]" : "");

    size_t quotes = is_whole ? 0 : strspn(value, QUOTES "\\");
    if (2 * quotes > (size_t)(end - value) || strspn(end - quotes, QUOTES "\\") < quotes)
        quotes = 0;
    offer(s, (cc_secret_place){name, value + quotes, length, (size_t)(end - value) - 2 * quotes});
}

/* USER:PASSWORD@HOST, with or without a scheme; and curl's -u USER:PASSWORD. A web service may take a token
 * in place of the user. */
static void visit_login(const scan *s, const char *name, size_t length)
{
    const bool has_scheme = cc_starts_with(name + length, "://"),
               is_option = match(LOGIN, word_before(s, name - (name > s->text && name[-1] == '=')));
    const char *user = has_scheme ? name + length + strlen("://") : name,
               *colon = user + strcspn(user, SPACES QUOTES ":/"), *value = colon + 1,
               *at = memrchr(user, '@', strcspn(user, SPACES "/"));

    if (*colon != ':' || (at && (at < colon || at == value) && !is_option)) {
        if (at && has_scheme && memmem(name, length, "http", strlen("http")) && !is_reference(user))
            offer(s, (cc_secret_place){name, user, 0, (size_t)(at - user)});
        return;
    }

    /* A password can have a slash, but a port, a number of slots or a path is none. */
    const size_t digits = strspn(value, "0123456789");
    at = at ? at : memchr(value, '@', strcspn(value, SPACES));
    if (is_option && !has_scheme)
        at = name == s->word ? value + strlen(value) : value_end(value, "");
    if (at && !is_reference(value) && !cc_starts_with(at, "@sha256:") &&
        !(digits ? is_one_of(value[digits], "/,") : *value == '/' && !has_scheme))
        offer(s, (cc_secret_place){name, value, 0, (size_t)(at - value)});
}

void cc_each_secret(const char *text, const char *word, cc_secret_visitor *visit, void *context)
{
    const scan s = {text, word, visit, context};

    for (const char *name = word ? word_before(&s, word_before(&s, word)) : text;
         *(name += strcspn(name, NAME_LETTERS));) {
        const size_t length = strspn(name, NAME_LETTERS);

        if (is_one_of(name[length], ":@"))
            visit_login(&s, name, length);
        if (!cc_starts_with(name + length, "://"))
            visit_named(&s, name, length);
        name += length;
    }
}
