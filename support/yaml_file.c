#include "support/yaml_file.h"

#include "support/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { LARGEST_FILE = 4 << 20, DEEPEST_NESTING = 32 };

static cc_status read_whole(const char *path, cc_text *content, cc_error *err)
{
    FILE *stream = fopen(path, "rb");
    char chunk[4096];
    size_t length;

    if (!stream)
        return cc_fail(err, CC_ERR_INPUT, "cannot read %s: %s", path, strerror(errno));
    while (content->length <= LARGEST_FILE && (length = fread(chunk, 1, sizeof chunk, stream)) > 0)
        cc_text_append(content, chunk, length);

    int cause = ferror(stream) ? errno : 0;
    fclose(stream);
    if (cause)
        return cc_fail(err, CC_ERR_INPUT, "cannot read %s: %s", path, strerror(cause));
    if (content->length > LARGEST_FILE)
        return cc_fail(err, CC_ERR_INPUT, "%s: the file is larger than the limit of 4 MiB", path);
    return CC_OK;
}

static void start_parser(yaml_parser_t *parser, const cc_text *content)
{
    yaml_parser_initialize(parser);
    yaml_parser_set_input_string(parser, (const unsigned char *)cc_text_string(content), content->length);
}

static cc_status syntax_error(const char *path, const cc_text *content, const yaml_parser_t *parser,
                              cc_error *err)
{
    const char *bytes = cc_text_string(content);
    size_t line = parser->problem_mark.line + 1;

    if (parser->error == YAML_READER_ERROR) {
        for (size_t i = 0; i < parser->problem_offset && i < content->length; i++)
            line += bytes[i] == '\n';
        return cc_fail(err, CC_ERR_INPUT, "%s:%zu: %s; save the file as UTF-8 text", path, line,
                       parser->problem);
    }
    bool tab = parser->error == YAML_SCANNER_ERROR && (strstr(bytes, "\n\t") || *bytes == '\t');
    return cc_fail(err, CC_ERR_INPUT, "%s:%zu: %s%s", path, line,
                   parser->problem ? parser->problem : "out of memory",
                   tab ? "; indent with spaces, not tabs" : "");
}

/* A first pass, because the loader would accept any depth and ignore a second document. */
static cc_status check_outline(const char *path, const cc_text *content, cc_error *err)
{
    yaml_parser_t parser;
    cc_status status = CC_OK;
    int depth = 0, documents = 0;

    start_parser(&parser, content);
    for (yaml_event_type_t type = YAML_NO_EVENT; status == CC_OK && type != YAML_STREAM_END_EVENT;) {
        yaml_event_t event;

        if (!yaml_parser_parse(&parser, &event)) {
            status = syntax_error(path, content, &parser, err);
            break;
        }
        type = event.type;
        depth += type == YAML_SEQUENCE_START_EVENT || type == YAML_MAPPING_START_EVENT;
        depth -= type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT;
        documents += type == YAML_DOCUMENT_START_EVENT;
        if (depth > DEEPEST_NESTING || documents > 1)
            status = cc_fail(err, CC_ERR_INPUT, "%s:%zu: %s", path, event.start_mark.line + 1,
                             documents > 1 ? "a second document starts here; keep one a file"
                                           : "nested deeper than the limit of 32");
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return status;
}

cc_status cc_yaml_open(yaml_document_t *document, const char *path, cc_error *err)
{
    cc_text content = {0};
    cc_status status = read_whole(path, &content, err);

    if (status == CC_OK)
        status = check_outline(path, &content, err);
    if (status == CC_OK) {
        yaml_parser_t parser;

        start_parser(&parser, &content);
        if (!yaml_parser_load(&parser, document))
            status = syntax_error(path, &content, &parser, err);
        yaml_parser_delete(&parser);
    }
    cc_text_free(&content);
    return status;
}
