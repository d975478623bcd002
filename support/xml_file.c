#include "support/xml_file.h"

#include "support/files.h"

#include <errno.h>
#include <expat.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { READ_BYTES = 1 << 18, DEEPEST = 64, LARGEST_BYTES = 1 << 30 };

typedef struct {
    XML_Parser parser;
    cc_xml_visitor *visit;
    void *context;
    cc_error *err;
    cc_status status;
    uint32_t line;
    int depth;
} reader;

static void stop(reader *r, cc_status status)
{
    r->status = status;
    XML_StopParser(r->parser, XML_FALSE);
}

static void on_start(void *context, const char *name, const char **attributes)
{
    reader *r = context;

    r->line = (uint32_t)XML_GetCurrentLineNumber(r->parser);

    const cc_status status =
        r->depth == DEEPEST
            ? cc_fail(r->err, CC_ERR_INPUT, "elements are nested more than %d deep", DEEPEST)
            : r->visit(r->context, &(cc_xml_element){name, attributes, r->depth, r->line}, r->err);
    r->depth++;
    if (status != CC_OK)
        stop(r, status);
}

static void on_end(void *context, const char *name)
{
    (void)name;
    ((reader *)context)->depth--;
}

static void on_doctype(void *context, const char *name, const char *system, const char *public, int internal)
{
    reader *r = context;

    (void)name, (void)system, (void)public, (void)internal;
    r->line = (uint32_t)XML_GetCurrentLineNumber(r->parser);
    stop(r,
         cc_fail(r->err, CC_ERR_INPUT, "a DOCTYPE, and so any entity of its own, is not allowed; remove it"));
}

static cc_status parse(reader *r, int fd, const char *path)
{
    for (ssize_t got = 1, total = 0; got; total += got) {
        if (total > LARGEST_BYTES || (!total && cc_file_is_over(path, LARGEST_BYTES)))
            return cc_fail(r->err, CC_ERR_INPUT, "%s: the file is over 1 GiB", path);

        void *buffer = XML_GetBuffer(r->parser, READ_BYTES);

        got = buffer ? read(fd, buffer, READ_BYTES) : -1;
        if (got < 0)
            return cc_fail(r->err, CC_ERR_INPUT, "cannot read %s: %s", path, strerror(errno));
        if (XML_ParseBuffer(r->parser, (int)got, !got) == XML_STATUS_OK)
            continue;
        if (r->status != CC_OK)
            return cc_fail_at(r->err, r->status, "%s:%u", path, r->line);
        return cc_fail(r->err, CC_ERR_INPUT, "%s:%lu: %s: %s", path, XML_GetCurrentLineNumber(r->parser),
                       got       ? "not well-formed XML"
                       : r->line ? "the file ends too soon"
                                 : "not XML",
                       XML_ErrorString(XML_GetErrorCode(r->parser)));
    }
    return CC_OK;
}

cc_status cc_xml_read(const char *path, cc_xml_visitor *visit, void *context, cc_error *err)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return cc_fail(err, CC_ERR_INPUT, "cannot read %s: %s", path, strerror(errno));

    reader r = {.parser = XML_ParserCreate(NULL), .visit = visit, .context = context, .err = err};
    cc_status status = r.parser ? CC_OK : cc_fail(err, CC_ERR_SYSTEM, "out of memory");
    if (r.parser) {
        XML_SetUserData(r.parser, &r);
        XML_SetElementHandler(r.parser, on_start, on_end);
        XML_SetStartDoctypeDeclHandler(r.parser, on_doctype);
        status = parse(&r, fd, path);
        XML_ParserFree(r.parser);
    }
    close(fd);
    return status;
}

const char *cc_xml_attribute(const cc_xml_element *element, const char *name)
{
    for (const char *const *at = element->attributes; *at; at += 2)
        if (at[0][0] == name[0] && strcmp(at[0], name) == 0)
            return at[1];
    return NULL;
}
