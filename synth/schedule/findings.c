#include "synth/schedule/findings.h"

#include "support/memory.h"

#include <stdarg.h>
#include <stdlib.h>

enum { SHOWN_OF_A_KIND = 8 };

void cc_findings_free(cc_findings *findings)
{
    for (size_t i = 0; i < findings->count; i++)
        free(findings->listed[i].message);
    free(findings->listed);
}

bool cc_only_count_finding(cc_findings *findings, cc_kind kind)
{
    if (findings->totals[kind] < SHOWN_OF_A_KIND)
        return false;
    findings->totals[kind]++;
    return true;
}

uint32_t cc_site_line(const cc_schedule *s, cc_site site)
{
    if (site.lane)
        return site.step == CC_NO_STEP ? site.lane->line : s->steps[site.step].line;
    return site.rank < 0 ? s->line : s->parts[site.rank].line;
}

void cc_describe_site(const cc_schedule *s, cc_site site, cc_text *text)
{
    cc_text remarks = {0};

    if (site.rank < 0)
        cc_text_add(text, "the schedule");
    else
        cc_text_add(text, "rank %d", site.rank);
    if (site.lane)
        cc_text_add(text, ", block %d", site.lane->id);
    if (site.lane && site.step != CC_NO_STEP) {
        cc_text_add(text, ", step %u", site.step - site.lane->first_step);
        cc_text_add(&remarks, "%s", cc_step_does(&s->steps[site.step])->label.name);
    }
    if (cc_site_line(s, site))
        cc_text_add_item(&remarks, ", ", "line %u", cc_site_line(s, site));
    if (remarks.length)
        cc_text_add(text, " (%s)", remarks.bytes);
    cc_text_free(&remarks);
}

void cc_add_finding(cc_findings *findings, cc_kind kind, cc_site site, const char *format, ...)
{
    if (cc_only_count_finding(findings, kind))
        return;
    findings->totals[kind]++;

    cc_text message = {0};
    va_list arguments;
    va_start(arguments, format);
    char *detail = cc_vformat(format, arguments);
    va_end(arguments);
    cc_describe_site(findings->s, site, &message);
    if (findings->placement)
        cc_text_add(&message, ", %s", findings->placement);
    cc_text_add(&message, ": %s", detail);
    findings->listed =
        cc_reserve(findings->listed, &findings->capacity, findings->count + 1, sizeof *findings->listed);
    findings->listed[findings->count++] =
        (cc_schedule_finding){kind, site, findings->placement, message.bytes};
    free(detail);
}

const char *cc_store_name(cc_store store)
{
    return store == CC_INPUT ? "input" : store == CC_OUTPUT ? "output" : "scratch";
}
