#include "schedule/explain.h"

#include "kernel/launch.h"

static const char *const endings[] = {
    [ENDS_AT_RESULT] = "its result is kept, or read by the host",
    [ENDS_AT_WRITE] = "it writes to an array",
    [ENDS_ALONE] = "a scan, or a kernel that has effects or its own options, fuses with no reader",
    [ENDS_FOR_WHOLE_USE] = "a later step needs all of its result in memory",
    [ENDS_BEFORE_WRITE] = "what it reads is about to be overwritten",
    [ENDS_FOR_READER] = "its reader takes in no other work, or reads it through too odd a view",
    [ENDS_AT_REDUCTION] = "its readers' loops cannot take in this reduction",
    [ENDS_FOR_ROOM] = "the next kernel is full",
    [ENDS_FOR_COST] = "storing its result is quicker than computing it for each reader",
};

static const char copy_ending[] =
    "the script did not ask for it, but a write would otherwise change "
    "what is still to be read";

enum { MOST_SITES = 48 };

typedef struct {
    int count;
    Site at[MOST_SITES];
} SiteSet;

/* Keeps them in order of line. */
static void add_site(SiteSet *sites, Site site) {
    for (int k = 0; k < sites->count; k++)
        if (sites_equal(sites->at[k], site))
            return;
    if (sites->count == MOST_SITES || !site.script)
        return;
    int at = sites->count++;
    for (; at > 0 && sites->at[at - 1].line > site.line; at--)
        sites->at[at] = sites->at[at - 1];
    sites->at[at] = site;
}

static void end_line(Context *context, const SiteSet *sites, double bytes, const char *ending) {
    Text *out = context->explanation;
    text_append(out, " |");
    for (int k = 0; k < sites->count; k++)
        text_printf(out, " %s", site_text(&context->names, sites->at[k]).text);
    text_printf(out, " | %.0f bytes | %s\n", bytes, ending);
}

void explain_program(const Step *step, const Program *program, bool is_copy, bool shares_launch) {
    Context *context = step->schedule->context;
    Text *out = context->explanation;
    if (shares_launch && out->length > 0 && !out->failed) {
        out->length--;
        text_append(out, " || ");
    }
    SiteSet sites = {0};
    add_site(&sites, step->first_root->site);
    for (const Instance *instance = step->instances; instance && !is_copy;
         instance = instance->next)
        add_site(&sites, instance->node->site);
    for (const Write *write = step->writes; write && !is_copy; write = write->next)
        add_site(&sites, write->node->site);
    launch_name_program(program, out);
    end_line(context, &sites, launch_bytes_moved(program),
             is_copy ? copy_ending : endings[step->ending]);
}

void explain_copy(const Step *step, size_t bytes) {
    SiteSet sites = {0};
    add_site(&sites, step->first_root->site);
    text_append(step->schedule->context->explanation, "copy");
    end_line(step->schedule->context, &sites, 2 * (double)bytes, copy_ending);
}

void explain_task(Context *context, const char *name, Site site, size_t bytes) {
    SiteSet sites = {0};
    add_site(&sites, site);
    text_append(context->explanation, name);
    end_line(context, &sites, (double)bytes,
             "a library's call, or a raw kernel, fuses with nothing");
}
