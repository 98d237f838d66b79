/* The columns that `predict --keep` copies to the front of its output. */
#include "cli/commands.h"
#include "table/column_list.h"

/* Whether `predict` may write a column of this name itself. */
static bool is_taken(const char *name, const bendfit_model *model)
{
    static const char *const own[] = {"lower", "upper", "status", NULL};
    bool taken =
        g_strv_contains(own, name) || g_strcmp0(name, bendfit_model_classified(model)) == 0;
    for (int64_t k = 0; k < bendfit_model_shape(model).outputs; k++) {
        g_autofree char *output = output_name(model, k);
        taken |= strcmp(output, name) == 0;
    }
    return taken;
}

keeper *keeper_new(table *t, char *const *list, const bendfit_model *model)
{
    keeper *k = g_new(keeper, 1);
    *k = (keeper){.columns = read_column_list(&t->dialect, "--keep", list, &fatal),
                  .names = new_list(),
                  .cells = new_list()};
    for (unsigned c = 0; c < k->columns->len; c++) {
        const char *name = t->dialect.columns[g_array_index(k->columns, int, c)].name;
        add_item(k->names, is_taken(name, model) ? "given_%s" : "%s", name);
    }
    t->kept_columns = k->columns;
    t->kept_cells = k->cells;
    return k;
}

void keeper_free(keeper *k)
{
    g_array_unref(k->columns);
    g_ptr_array_unref(k->names);
    g_ptr_array_unref(k->cells);
    g_free(k);
}

void print_kept_names(FILE *out, const keeper *k)
{
    for (unsigned c = 0; c < k->names->len; c++) {
        print_csv_text(out, k->names->pdata[c]);
        fputc(',', out);
    }
}

void print_kept_row(FILE *out, const keeper *k, int64_t row)
{
    for (unsigned c = 0; c < k->names->len; c++) {
        print_cell(out, k->cells->pdata[row * k->names->len + c]);
        fputc(',', out);
    }
}
