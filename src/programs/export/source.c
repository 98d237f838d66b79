/* A model as C or Fortran: its constants, and the sections of a template that it needs.
 *
 * In a template, a comment "@name" begins a section, and "@name: a b" one that calls what the
 * sections a and b define. MODEL stands for the model's name, MEMBER for one member's, and FORMULA
 * for that of the member's activation or basis. layout.c describes the constants. */
#include "export/export.h"
#include "export/templates.h"
#include "terminal/message.h"

#include <float.h>
#include <math.h>

typedef struct language {
    const char *template;
    const char *comment, *size; /* formats for a line of text, and for a name and its value */
    bool has_modules;           /* then private names need no prefix, which keeps lines short */
    void (*array)(FILE *out, const char *name, const double *values, int64_t count, bool whole);
    void (*name_classes)(FILE *out, const exported *e);
} language;

typedef struct writer {
    FILE *out;
    const exported *e;
    const language *l;
    char **sections;     /* a preamble, then each section's name, what it uses, and its text */
    const char *prefix;  /* of private names */
    GHashTable *written; /* the names of the sections that members share */
} writer;

static char **find_section(const writer *w, const char *name)
{
    char **section = w->sections + 1;
    while (*section && strcmp(*section, name) != 0)
        section += 3;
    if (!*section)
        die(EXIT_DATA, "this language has no formula for %s", name);
    return section;
}

static void write_text(const writer *w, const char *text, int member_index)
{
    /* Splitting leaves alone a model's name that itself has one of these words. */
    g_auto(GStrv) pieces = g_regex_split_simple("(MODEL|MEMBER|FORMULA)", text, 0, 0);
    g_autofree char *formula = g_strdup(w->e->members[member_index].formula);
    for (char **piece = pieces; *piece; piece++) {
        if (strcmp(*piece, "MEMBER") == 0)
            fprintf(w->out, "%smember%d", w->prefix, member_index + 1);
        else if (strcmp(*piece, "FORMULA") == 0)
            fprintf(w->out, "%s%s", w->prefix, g_strdelimit(formula, "-", '_'));
        else
            fputs(strcmp(*piece, "MODEL") == 0 ? w->e->name : *piece, w->out);
    }
}

/* After those that it uses. A section that names no member is written only once. */
static void write_section(const writer *w, const char *name, int member_index)
{
    char **section = find_section(w, name);
    if (!strstr(section[2], "MEMBER") && !g_hash_table_add(w->written, section[0]))
        return;
    g_auto(GStrv) used = g_strsplit(section[1], " ", -1);
    for (char **other = used; *other; other++)
        write_section(w, *other, member_index);
    write_text(w, section[2], member_index);
}

/* Only characters that cannot end or continue a comment in either language. */
static void list_columns(const writer *w)
{
    const bendfit_column *column = NULL;
    int64_t inputs = size_of(w->e->columns, "given");
    for (int64_t j = 0; (column = bendfit_model_column(w->e->model, j)); j++) {
        bool input = j < inputs;
        g_autofree char *name = g_strndup(column->name, 80);
        g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS " .,=()[]+-%", '_');
        g_autofree char *line = g_strdup_printf("%s %" PRId64 ": %s", input ? "input" : "output",
                                                j + 1 - (input ? 0 : inputs), name);
        fprintf(w->out, w->l->comment, line);
    }
}

static void declare_all(const writer *w, const char *prefix, const GPtrArray *constants)
{
    for (unsigned i = 0; i < constants->len; i++) {
        const constant *c = constants->pdata[i];
        g_autofree char *name = g_strconcat(prefix, c->name, NULL);
        if (c->kind == SIZE)
            fprintf(w->out, w->l->size, name, (int64_t)*c->values);
        else
            w->l->array(w->out, name, c->values, c->count, c->kind == INTEGERS);
    }
}

static void write_source(FILE *out, const exported *e, const language *l)
{
    const char *heading = ".*@([\\w-]+):? ?((?:[\\w -]*\\w)?).*\\n";
    g_auto(GStrv) sections = g_regex_split_simple(heading, l->template, 0, 0);
    g_autofree char *prefix = g_strconcat(e->name, "_", NULL);
    g_autofree layout *members = g_new(layout, e->member_count);
    g_autoptr(GPtrArray) shared = lay_out_model(e, members);
    g_autoptr(GHashTable) written = g_hash_table_new(g_str_hash, g_str_equal);
    writer w = {out, e, l, sections, l->has_modules ? "" : prefix, written};
    write_section(&w, "opening", 0);
    bool classes = bendfit_model_classified(e->model);
    if (classes)
        write_section(&w, "about-classes", 0);
    list_columns(&w);
    declare_all(&w, w.prefix, e->columns);
    declare_all(&w, w.prefix, shared);
    for (int i = 0; i < e->member_count; i++) {
        g_autofree char *own = g_strdup_printf("%smember%d_", w.prefix, i + 1);
        declare_all(&w, own, members[i].constants);
        g_ptr_array_unref(members[i].constants);
    }
    write_section(&w, "procedures", 0);
    for (int i = 0; i < e->member_count; i++)
        for (const char **name = members[i].sections; *name; name++)
            write_section(&w, *name, i);
    if (classes) {
        l->name_classes(out, e);
        write_section(&w, "probabilities", 0);
    }
    write_section(&w, "columns", 0);
    for (int i = 0; i < e->member_count; i++)
        write_section(&w, members[i].call, i);
    write_section(&w, "link", 0);
    if (classes)
        write_section(&w, "link-classes", 0);
    write_section(&w, "entries", 0);
}

static void c_array(FILE *out, const char *name, const double *values, int64_t count, bool whole)
{
    fprintf(out, "static const %s %s[] = {", whole ? "int" : "BENDFIT_ALIGNED double", name);
    for (int64_t i = 0; i < count; i++)
        fprintf(out, whole ? "%s%.0f," : "%s%.16e,", i % (whole ? 12 : 4) ? " " : "\n    ",
                values[i]);
    fputs("\n};\n", out);
}

/* In several DATA statements, because one statement has at most 255 continuation lines. */
static void fortran_array(FILE *out, const char *name, const double *values, int64_t count,
                          bool whole)
{
    enum { PER_LINE = 4, PER_STATEMENT = 800 };
    fprintf(out, "%s, save :: %s(0:%" PRId64 ")\n", whole ? "integer" : "real(dp)", name,
            count - 1);
    for (int64_t first = 0; first < count; first += PER_STATEMENT) {
        int64_t end = MIN(count, first + PER_STATEMENT);
        fprintf(out, "data %s(%" PRId64 ":%" PRId64 ") /", name, first, end - 1);
        for (int64_t i = first; i < end; i++) {
            fputs(i > first ? "," : "", out);
            fputs(i % PER_LINE ? " " : " &\n  ", out);
            fprintf(out, whole ? "%.0f" : "%.16e_dp", fabs(values[i]) < DBL_MIN ? 0 : values[i]);
        }
        fputs(" /\n", out);
    }
}

static void write_c(FILE *out, const exported *e)
{
    const char *size = "enum { %s = %" PRId64 " };\n";
    write_source(out, e,
                 &(language){C_TEMPLATE, "/* %s */\n", size, false, c_array, name_classes_in_c});
}

static void write_fortran(FILE *out, const exported *e)
{
    const char *size = "integer, parameter :: %s = %" PRId64 "\n";
    write_source(out, e,
                 &(language){FORTRAN_TEMPLATE, "! %s\n", size, true, fortran_array,
                             name_classes_in_fortran});
}

const exporter c_exporter = {"c", ".c", write_c};
const exporter fortran_exporter = {"fortran", ".f90", write_fortran};
