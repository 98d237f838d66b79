/* The columns that `predict --keep` copies to the front of its output. */
#include "cli/commands.h"
#include "table/cell.h"
#include "table/column_list.h"

/* Whether `predict` may write a column of this name itself. */
static bool is_taken(const char *name, const bendfit_model *model)
{
    static const char *const own[] = {"lower", "upper", "status", NULL};
    const bendfit_column *target = NULL;
    for (int64_t j = bendfit_model_shape(model).inputs; (target = bendfit_model_column(model, j));
         j++)
        if (strcmp(target->name, name) == 0)
            return true;
    return g_strv_contains(own, name) != 0;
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
        const char *text = k->cells->pdata[row * k->names->len + c];
        if (is_number(text)) /* its sign is not the start of a formula */
            fprintf(out, strchr(text, ',') ? "\"%s\"" : "%s", text);
        else
            print_csv_text(out, text);
        fputc(',', out);
    }
}
