#include "synth/prove_sources.h"

#include "reports/record/fields.h"
#include "support/files.h"
#include "support/json.h"
#include "support/memory.h"
#include "synth/schedule/msccl.h"
#include "synth/source.h"

#include <errno.h>
#include <fts.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const cc_prove_config *config;
    cc_proof_sink *sink;
} session;

static void publish(const session *s, json_t *proof, const char *source, const cc_schedule_origin *origin)
{
    cc_json_set_text(proof, CC_KEY_SOURCE, source);
    s->sink->proved(s->sink, proof, origin);
}

static cc_status aim_export(const cc_prove_config *config, cc_schedule *schedule, cc_error *err)
{
    const uint64_t bytes = config->msccl ? (uint64_t)llround(config->timing.bytes) : 0;

    cc_aim_at_size(schedule, bytes);
    return cc_check_chunks_divide(schedule, bytes, err) == CC_OK ? CC_OK
                                                                 : cc_fail_at(err, CC_ERR_INPUT, "--msccl");
}

static cc_status prove_one(const session *s, const cc_schedule *schedule, const char *source,
                           const cc_schedule_origin *origin, cc_error *err)
{
    const cc_prove_config *config = s->config;
    json_t *proof = cc_prove(schedule, &config->options);

    if (cc_add_schedule_time(&config->timing, schedule, proof, err) != CC_OK) {
        json_decref(proof);
        return cc_fail_at(err, CC_ERR_INPUT, "%s", source);
    }
    publish(s, proof, source, origin);
    return config->msccl ? cc_msccl_write(config->msccl, schedule, config->options.runtime, err) : CC_OK;
}

static cc_status export_from_plan(const cc_prove_config *config, const cc_synthesis *plan, int named,
                                  cc_error *err)
{
    cc_schedule schedule = {0};
    cc_status status = cc_pick_from_plan(plan, named, &schedule, err);

    if (status == CC_OK)
        status = aim_export(config, &schedule, err);
    if (status == CC_OK)
        status = cc_msccl_write(config->msccl, &schedule, config->options.runtime, err);
    cc_schedule_free(&schedule);
    return status;
}

static cc_status prove_part(const session *s, const cc_schedule_origin *origin, int part, const char *source,
                            cc_error *err)
{
    json_t *proof = cc_prove_plan(origin->plan, part, &s->config->options);

    if (s->config->options.runtime && cc_json_is(proof, CC_KEY_VERDICT, "pass") &&
        !json_object_get(proof, CC_KEY_STEPS)) {
        json_decref(proof);
        return cc_fail(err, CC_ERR_SYSTEM,
                       "%s has too many steps to hold to a runtime's limits; leave --runtime out", source);
    }

    /* Of a whole table, only the entry for a given size is timed. */
    const double bytes = s->config->timing.bytes;
    const bool is_other = source != origin->path && origin->plan->entry_count > 1 && bytes > 0 &&
                          part != cc_part_for_size(origin->plan, bytes);
    if (!is_other && cc_add_plan_time(&s->config->timing, origin->plan, part, proof, err) != CC_OK) {
        json_decref(proof);
        return cc_fail_at(err, CC_ERR_INPUT, "%s", source);
    }
    publish(s, proof, source, origin);
    return CC_OK;
}

/* A flaw is the whole plan's, so it is told once. */
static cc_status prove_parts(const session *s, const cc_schedule_origin *origin, int named, cc_error *err)
{
    const cc_synthesis *plan = origin->plan;
    cc_status status = CC_OK;

    if (named >= 0 || plan->flaw || cc_part_count(plan) == 1)
        return prove_part(s, origin, named < 0 ? 0 : named, origin->path, err);
    for (int i = 0; status == CC_OK && i < cc_part_count(plan); i++) {
        char *name = cc_name_of_part(plan, i), *source = cc_format("%s#%s", origin->path, name);

        status = prove_part(s, origin, i, source, err);
        free(name);
        free(source);
    }
    return status;
}

static cc_status prove_plan(const session *s, const char *word, const char *label, cc_error *err)
{
    cc_synthesis plan = {0};
    int named;

    cc_status status = cc_plan_load(word, true, &plan, &named, err);
    if (status == CC_OK)
        status = prove_parts(s, &(cc_schedule_origin){word, label, &plan}, named, err);
    if (status == CC_OK && s->config->msccl && !plan.flaw)
        status = export_from_plan(s->config, &plan, named, err);
    cc_synthesis_free(&plan);
    return status;
}

static cc_status prove_xml(const session *s, const char *path, const char *label, cc_error *err)
{
    const int root = s->config->root;
    cc_schedule schedule;
    cc_status status = cc_msccl_read(path, &schedule, err);

    if (status == CC_OK && root >= schedule.ranks)
        status = cc_fail(err, CC_ERR_INPUT, "--root: %s has only %d ranks", path, schedule.ranks);
    if (status == CC_OK && root >= 0 && cc_is_rooted(schedule.collective))
        schedule.root = root;
    if (status == CC_OK && s->config->msccl && s->config->timing.bytes > 0)
        status = aim_export(s->config, &schedule, err);
    if (status == CC_OK)
        status = prove_one(s, &schedule, path, &(cc_schedule_origin){path, label, NULL}, err);
    cc_schedule_free(&schedule);
    return status;
}

static cc_status prove_file(const session *s, const char *path, const char *label, cc_error *err)
{
    const cc_status status =
        cc_names_plan(path) ? prove_plan(s, path, label, err) : prove_xml(s, path, label, err);

    if (status == CC_OK || !label)
        return status;
    s->sink->unreadable(s->sink, path, err);
    return CC_OK;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool ends_with(const char *name, const char *ending)
{
    return strlen(name) >= strlen(ending) && strcasecmp(name + strlen(name) - strlen(ending), ending) == 0;
}

/* A folder may hold other JSON too. A plan has the name of its format as a string. */
static bool names_plan_format(const char *path)
{
    FILE *file = fopen(path, "re");
    char *piece = NULL;
    size_t capacity = 0;
    bool is_found = !file; /* so that it is reported as unreadable */

    while (!is_found && getdelim(&piece, &capacity, '"', file) > 0)
        is_found = strcmp(piece, "collcheck-plan\"") == 0;
    if (file)
        fclose(file);
    free(piece);
    return is_found;
}

static bool is_schedule(const FTSENT *entry)
{
    return entry->fts_info != FTS_D && entry->fts_info != FTS_DP && entry->fts_name[0] != '.' &&
           (ends_with(entry->fts_name, ".xml") || ends_with(entry->fts_name, "plan.json") ||
            (entry->fts_info == FTS_F && ends_with(entry->fts_name, ".json") &&
             names_plan_format(entry->fts_path)));
}

static cc_status prove_folder(const session *s, const char *folder, cc_error *err)
{
    FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    cc_status status = CC_OK;
    size_t found = 0;

    for (const FTSENT *entry; walk && status == CC_OK && (entry = fts_read(walk));) {
        const char *relative = entry->fts_path + cc_min_size(strlen(folder), entry->fts_pathlen);

        if (entry->fts_info == FTS_DNR)
            status =
                cc_fail(err, CC_ERR_INPUT, "cannot read %s: %s", entry->fts_path, strerror(entry->fts_errno));
        else if (is_schedule(entry) && !s->sink->ignores(entry->fts_path) && ++found)
            status = prove_file(s, entry->fts_path, relative + strspn(relative, "/"), err);
    }
    if (walk)
        fts_close(walk);
    return status == CC_OK && !found ? cc_fail(err, CC_ERR_INPUT, "%s has no .xml file and no plan", folder)
                                     : status;
}

static cc_status prove_generated(const session *s, const cc_generator *generator, cc_collective collective,
                                 int ranks, bool alone, cc_error *err)
{
    const char *name = cc_generator_label(generator)->name;
    const int root = s->config->root < 0 || !cc_is_rooted(collective) ? 0 : s->config->root;
    cc_schedule schedule;

    cc_generate(generator, collective, ranks, root, &schedule);

    cc_status status =
        s->config->msccl || s->config->options.runtime ? aim_export(s->config, &schedule, err) : CC_OK;
    if (status == CC_OK)
        status = prove_one(s, &schedule, name, &(cc_schedule_origin){.label = alone ? NULL : name}, err);
    cc_schedule_free(&schedule);
    return status;
}

/* The collectives that are asked for, and that it generates. */
static cc_set collectives_of(const cc_generator *generator, cc_set asked)
{
    cc_set own = 0;

    for (cc_collective collective = 0; collective < CC_COLLECTIVE_COUNT; collective++)
        own |= cc_generates(generator, collective) ? CC_MEMBER(collective) : 0;
    asked |= asked & CC_MEMBER(CC_REDUCE_SCATTER_BLOCK) ? CC_MEMBER(CC_REDUCE_SCATTER) : 0;
    return asked ? own & asked : own;
}

static cc_status prove_source(const session *s, const char *word, cc_error *err)
{
    const cc_prove_config *config = s->config;
    const bool alone = json_array_size(config->sources) == 1;
    const cc_generator *generator;
    cc_status status = cc_schedule_source(word, &generator, err);

    if (!generator)
        return cc_is_folder(word) ? prove_folder(s, word, err)
                                  : prove_file(s, word, alone ? NULL : basename(word), err);

    /* No runtime has an alltoallv, so for one of them it is proved only by name. */
    const cc_set asked = collectives_of(generator, config->collectives) &
                         ~(config->options.runtime && !config->collectives ? CC_MEMBER(CC_ALLTOALLV) : 0);
    for (cc_collective collective = 0; collective < CC_COLLECTIVE_COUNT; collective++)
        for (size_t i = 0; status == CC_OK && asked & CC_MEMBER(collective) && i < config->size_count; i++)
            status = prove_generated(s, generator, collective, (int)config->sizes[i], alone, err);
    return status;
}

static cc_status check_generator(const cc_prove_config *config, const cc_generator *generator, cc_error *err)
{
    const cc_label *label = cc_generator_label(generator);
    const cc_set asked = collectives_of(generator, config->collectives);

    if (!config->size_count)
        return cc_fail(err, CC_ERR_INPUT, "the generator %s needs --np", label->name);
    if (!asked)
        return cc_fail(err, CC_ERR_INPUT, "--collective: %s generates only %s", label->name, label->help);
    for (cc_collective collective = 0; collective < CC_COLLECTIVE_COUNT; collective++)
        for (size_t i = 0;
             asked & CC_MEMBER(collective) && cc_is_rooted(collective) && i < config->size_count; i++)
            if (config->root >= (int)config->sizes[i])
                return cc_fail(err, CC_ERR_INPUT, "--root: there are only %d ranks", (int)config->sizes[i]);
    return CC_OK;
}

static cc_status check_source(const cc_prove_config *config, const char *word, cc_error *err)
{
    const bool alone = json_array_size(config->sources) == 1;
    const cc_generator *generator;

    if (cc_schedule_source(word, &generator, err) != CC_OK)
        return CC_ERR_INPUT;

    const bool makes_several = generator
                                   ? config->size_count > 1 || __builtin_popcountll(config->collectives) != 1
                                   : cc_is_folder(word);
    if (config->msccl && (!alone || makes_several))
        return cc_fail(
            err, CC_ERR_INPUT,
            "--msccl writes one schedule: name one file, or a generator with one --collective and one --np");
    if (json_array_size(config->timing.ranks) &&
        (!config->timing.topology || (!generator && cc_names_plan(word))))
        return cc_fail(err, CC_ERR_INPUT, "--ranks needs --topology, and a plan has its own");
    if (!config->timing.topology && (generator || (!cc_is_folder(word) && !cc_names_plan(word))) &&
        config->timing.latency + config->timing.message_cost + (config->msccl ? 0 : config->timing.bytes) > 0)
        return cc_fail(err, CC_ERR_INPUT, "to time %s, give --topology", word);
    if (generator)
        return check_generator(config, generator, err);
    if (config->collectives || config->size_count)
        return cc_fail(err, CC_ERR_INPUT, "--collective and --np are for generators; %s says both itself",
                       word);
    if (!alone || makes_several)
        return CC_OK;
    if (!*cc_schedule_part(word) && access(word, R_OK) != 0)
        return cc_fail(err, CC_ERR_INPUT, "cannot read %s: %s", word, strerror(errno));
    if (config->msccl && !*cc_schedule_part(word) && cc_names_plan(word))
        return cc_fail(err, CC_ERR_INPUT, "for a plan's XML, use 'collcheck synth --msccl'");
    if (config->root >= 0 && cc_names_plan(word))
        return cc_fail(err, CC_ERR_INPUT, "--root: the plan %s has its own roots", word);
    return CC_OK;
}

cc_status cc_check_sources(const cc_prove_config *config, cc_error *err)
{
    cc_status status = CC_OK;

    for (size_t i = 0; status == CC_OK && i < json_array_size(config->sources); i++)
        status = check_source(config, cc_json_text_at(config->sources, i), err);
    return status;
}

cc_status cc_prove_sources(const cc_prove_config *config, cc_proof_sink *sink, cc_error *err)
{
    const session s = {config, sink};
    cc_status status = CC_OK;

    for (size_t i = 0; status == CC_OK && i < json_array_size(config->sources); i++)
        status = prove_source(&s, cc_json_text_at(config->sources, i), err);
    return status;
}
