#include "synth/schedule/msccl.h"

#include "support/files.h"

#include <inttypes.h>

typedef struct {
    const cc_schedule *s;
    cc_runtime runtime;
} xml_export;

static void write_text(const char *text, FILE *out)
{
    /* The runtimes' parsers know no entities. */
    for (; *text; text++)
        fputc(*text < ' ' || *text > '~' || *text == '"' || *text == '<' || *text == '>' || *text == '&'
                  ? '_'
                  : *text,
              out);
}

static void write_lane(const cc_schedule *s, const cc_lane *lane, FILE *out)
{
    fprintf(out, "    <tb id=\"%d\" send=\"%d\" recv=\"%d\" chan=\"%d\">\n", lane->id, lane->sends_to,
            lane->receives_from, lane->channel);
    for (uint32_t i = 0; i < lane->steps; i++) {
        const cc_step *step = &s->steps[lane->first_step + i];
        const cc_step_meaning *meaning = cc_step_does(step);
        /* An unused field repeats the other, since a runtime may check its range. */
        const cc_spot source = meaning->reads ? step->source : step->destination,
                      destination = meaning->writes ? step->destination : source;

        fprintf(out,
                "      <step s=\"%u\" type=\"%s\" srcbuf=\"%c\" srcoff=\"%d\" dstbuf=\"%c\" dstoff=\"%d\" "
                "cnt=\"%d\" depid=\"%d\" "
                "deps=\"%d\" hasdep=\"%d\"/>\n",
                i, meaning->label.name, "ios"[source.store], source.offset, "ios"[destination.store],
                destination.offset, step->count, step->awaited_lane, step->awaited_step, step->publishes);
    }
    fputs("    </tb>\n", out);
}

static void write_schedule(const void *context, FILE *out)
{
    const xml_export *export = context;
    const cc_schedule *s = export->s;
    const bool joined = cc_limits_of(export->runtime)->omits_underscore && s->collective == CC_REDUCE_SCATTER;

    fputs("<algo name=\"", out);
    write_text(s->name, out);
    fprintf(out,
            "\" proto=\"%s\" nchannels=\"%d\" nchunksperloop=\"%d\" ngpus=\"%d\" coll=\"%s\" inplace=\"%d\" "
            "outofplace=\"%d\" "
            "minBytes=\"%" PRIu64 "\" maxBytes=\"%" PRIu64 "\"",
            cc_protocol_of(s)->label.name, s->channels, s->chunks, s->ranks,
            joined                      ? "reducescatter"
            : s->collective == CC_BCAST ? "broadcast"
                                        : cc_contract_of(s->collective)->label.name,
            s->in_place, s->out_of_place, s->least_bytes, s->most_bytes);
    if (cc_is_rooted(s->collective))
        fprintf(out, " root=\"%d\"", s->root);
    fputs(">\n", out);
    for (int rank = 0; rank < s->ranks; rank++) {
        fprintf(out, "  <gpu id=\"%d\" i_chunks=\"%d\" o_chunks=\"%d\" s_chunks=\"%d\">\n", rank,
                cc_store_chunks(s, rank, CC_INPUT), cc_store_chunks(s, rank, CC_OUTPUT),
                s->parts[rank].scratch_chunks);
        for (uint32_t id = 0; id < s->parts[rank].lanes; id++)
            write_lane(s, cc_lane_of_rank(s, rank, (int)id), out);
        fputs("  </gpu>\n", out);
    }
    /* So that it is known from others' schedules, which can look just like it. The runtimes skip comments. */
    fputs("</algo>\n<!-- Written by collcheck. -->\n", out);
}

cc_status cc_msccl_write(const char *path, const cc_schedule *schedule, cc_runtime runtime, cc_error *err)
{
    if (schedule->collective == CC_ALLTOALLV)
        return cc_fail(err, CC_ERR_INPUT, "MSCCL XML has only chunks of one size, and so no alltoallv");
    return cc_replace_file(path, write_schedule, &(xml_export){schedule, runtime}, err);
}
