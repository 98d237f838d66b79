/* The function by which an exported model names its classes. */
#include "export/export.h"
#include "terminal/message.h"

static const char *name_of(const exported *e, int64_t k)
{
    return bendfit_model_column(e->model, size_of(e->columns, "given") + k)->name;
}

/* All but plain characters are escaped, so that no name can end its string. */
void name_classes_in_c(FILE *out, const exported *e)
{
    fprintf(out, "const char *%s_class_name(int k)\n{\n    static const char *const names[] = {\n",
            e->name);
    for (int64_t k = 0; k < e->outputs; k++) {
        fputs("        \"", out);
        for (const char *c = name_of(e, k); *c; c++)
            fprintf(out, g_ascii_isalnum(*c) || strchr(" .,_+-=<>()", *c) ? "%c" : "\\%03o",
                    (unsigned char)*c);
        fputs("\",\n", out);
    }
    fprintf(out, "    };\n    return k >= 0 && k < %s_outputs ? names[k] : NULL;\n}\n\n", e->name);
}

/* A short run of plain characters, or any other byte, to a statement. */
void name_classes_in_fortran(FILE *out, const exported *e)
{
    enum { LONGEST_RUN = 60 };
    size_t longest = 1;
    for (int64_t k = 0; k < e->outputs; k++)
        longest = MAX(longest, strlen(name_of(e, k)));
    fprintf(out,
            "pure function %s_class_name(k) result(name)\n  integer, intent(in) :: k\n"
            "  character(%zu) :: name\n  name = ''\n  select case (k)\n",
            e->name, longest);
    for (int64_t k = 0; k < e->outputs; k++) {
        const char *name = name_of(e, k);
        fprintf(out, "  case (%" PRId64 ")\n", k + 1);
        for (int at = 0, run = 0; name[at]; at += MAX(run, 1)) {
            run = (int)MIN(LONGEST_RUN, strspn(name + at, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS
                                               " .,_+-=<>()"));
            fprintf(out, "    name(%d:%d) = ", at + 1, at + MAX(run, 1));
            if (run > 0)
                fprintf(out, "'%.*s'\n", run, name + at);
            else
                fprintf(out, "char(%d)\n", (unsigned char)name[at]);
        }
    }
    fputs("  end select\nend function\n\n", out);
}
