#include "table/plan.h"

#include "terminal/message.h"
#include "terminal/words.h"

#include <math.h>

static void free_field(void *item)
{
    field *f = item;
    g_free(f->name);
    g_clear_pointer(&f->words, g_ptr_array_unref);
    g_clear_pointer(&f->codes, g_hash_table_unref);
    g_free(f);
}

plan *plan_new(void)
{
    plan *p = g_rc_box_new0(plan);
    p->fields = g_ptr_array_new_with_free_func(free_field);
    p->left_out = new_list();
    p->incomplete = DROP;
    return p;
}

static void clear_plan(void *item)
{
    plan *p = item;
    g_ptr_array_unref(p->fields);
    g_ptr_array_unref(p->left_out);
    g_free(p->date_order);
}

void plan_release(plan *p)
{
    g_rc_box_release_full(p, clear_plan);
}

field *plan_add(plan *p, const char *name, field_role role, int index)
{
    field *f = g_new(field, 1);
    *f = (field){.name = g_strdup(name), .role = role, .index = index, .first_index = index};
    unsigned place = p->fields->len;
    while (place > 0 && field_at(p, place - 1)->role > role)
        place--;
    g_ptr_array_insert(p->fields, (int)place, f);
    if (role >= GROUP && role <= TIME)
        field_use_words(f);
    return f;
}

int plan_count(const plan *p, field_role role)
{
    int count = 0;
    for (unsigned i = 0; i < p->fields->len; i++)
        count += field_at(p, i)->role == role;
    return count;
}

int plan_find(const plan *p, field_role role)
{
    for (unsigned i = 0; i < p->fields->len; i++)
        if (field_at(p, i)->role == role)
            return (int)i;
    return -1;
}

void field_use_words(field *f)
{
    g_clear_pointer(&f->words, g_ptr_array_unref);
    g_clear_pointer(&f->codes, g_hash_table_unref);
    f->words = g_ptr_array_new_with_free_func(g_free);
    f->codes = g_hash_table_new(g_str_hash, g_str_equal);
    f->open = true;
}

int field_add_word(field *f, const char *word)
{
    g_ptr_array_add(f->words, g_strdup(word));
    if (*word) /* an empty cell is still read, and counted, as missing */
        g_hash_table_insert(f->codes, f->words->pdata[f->words->len - 1],
                            GINT_TO_POINTER(f->words->len));
    return (int)f->words->len - 1;
}

int field_find_word(const field *f, const char *word)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(f->codes, word)) - 1;
}

void plan_leave_out(plan *p, const char *name, const char *reason)
{
    g_autofree char *brief = short_name(name);
    add_item(p->left_out, "%s (%s)", brief, reason);
}

bool plan_agrees(const plan *chosen, const plan *settled)
{
    unsigned matched = 0;
    for (unsigned i = 0; i < chosen->fields->len; i++) {
        const field *a = field_at(chosen, i),
                    *b = matched < settled->fields->len ? field_at(settled, matched) : NULL;
        if (b && a->index == b->index && a->role == b->role && a->logarithm == b->logarithm)
            matched++;
        else if (!(a->role == INPUT && a->words) && !a->may_identify)
            return false;
    }
    return matched == settled->fields->len && chosen->lags == settled->lags;
}

static bool bind_by_place(plan *p, const dialect *d, field_role last, GError **error)
{
    int inputs = plan_count(p, INPUT),
        needed = inputs + (last >= TARGET ? plan_count(p, TARGET) : 0);
    bool as_before = d->width == p->first_width;
    if (!as_before && d->width != needed && d->width != inputs + plan_count(p, TARGET))
        return fail(
            error,
            "%s has no header that names the model's columns, so they go by place; it has %d "
            "column%s, and needs %d%s",
            d->name, d->width, plural(d->width), needed,
            last >= TARGET ? ": the inputs, then the targets" : "");
    for (unsigned i = 0; i < p->fields->len; i++) {
        field *f = field_at(p, i);
        f->index = f->role > last      ? -1
                   : as_before         ? f->first_index
                   : f->role <= TARGET ? (int)i
                                       : -1;
        if (f->index >= d->width)
            return fail(error, "%s has no column %d", d->name, f->index + 1);
    }
    return true;
}

static bool bind_by_name(plan *p, const dialect *d, field_role last, GError **error)
{
    for (unsigned i = 0; i < p->fields->len; i++) {
        field *f = field_at(p, i);
        f->index = f->role > last ? -1 : dialect_find(d, f->name, error);
        if (f->role <= last && f->index < 0 && f->role != GROUP && f->role != WEIGHT &&
            f->role != DERIVATIVE)
            return fail(error, "%s has no column \"%s\", which the model needs", d->name, f->name);
    }
    return !*error;
}

bool plan_bind(plan *p, const dialect *d, field_role last, GError **error)
{
    g_ptr_array_set_size(p->left_out, 0);
    for (unsigned i = 0; i < p->fields->len; i++) {
        field_at(p, i)->missing = field_at(p, i)->unseen = 0;
        field_at(p, i)->literal = false; /* "NA" is by now among its words, or it is missing */
    }
    g_autoptr(GError) ignored = NULL;
    bool by_name =
        d->has_header && (p->named || dialect_find(d, field_at(p, 0)->name, &ignored) >= 0);
    return by_name ? bind_by_name(p, d, last, error) : bind_by_place(p, d, last, error);
}

static bool read_word(const plan *p, field *f, table *t, double *value, GError **error)
{
    if (f->role == TARGET)
        return f->read_class(f, t, value, error);
    char spare[G_ASCII_DTOSTR_BUF_SIZE];
    const char *text = table_text(t, f->index, spare);
    if ((*value = field_find_word(f, text)) >= 0)
        return true;
    if (marks_missing(&t->dialect, text) && !(f->literal && strcmp(text, "NA") == 0)) {
        *value = NAN;
        return true;
    }
    /* An accent may be one character or two. */
    g_autofree char *word = g_utf8_normalize(text, -1, G_NORMALIZE_NFC);
    if ((*value = field_find_word(f, word)) >= 0)
        return true;
    if (!f->open) {
        f->unseen++;
        return p->incomplete != REFUSE ||
               table_fail(t, f->index, error,
                          "the category \"%.60s\" was not seen in training, or too seldom", text);
    }
    bool full = f->role == INPUT && f->words->len > MAX_CATEGORIES;
    *value = full ? 0 : field_add_word(f, word);
    return !full || f->optional ||
           table_fail(t, f->index, error, "the column has more than the limit of %d categories",
                      MAX_CATEGORIES);
}

bool plan_read_row(const plan *p, table *t, double *values, GError **error)
{
    for (unsigned i = 0; i < p->fields->len; i++) {
        field *f = field_at(p, i);
        values[i] = f->role == WEIGHT || f->role == TARGET; /* if unread, 1 has a logarithm */
        if (f->index < 0)
            continue;
        if (!(f->words ? read_word(p, f, t, &values[i], error)
                       : table_number(t, f->index, &values[i], error)))
            return false;
        f->missing += isnan(values[i]) && f->role != DERIVATIVE;
        if (isnan(values[i]) && p->incomplete == REFUSE && f->role != DERIVATIVE)
            return table_fail(t, f->index, error,
                              "the cell is missing; mend it, or use --incomplete fill or drop");
        if (f->logarithm && values[i] <= 0)
            return table_fail(t, f->index, error, "%g has no logarithm", values[i]);
        if (f->role == WEIGHT && values[i] < 0)
            return table_fail(t, f->index, error, "the weight %g is negative", values[i]);
    }
    return true;
}

row_state plan_judge_row(const plan *p, const double *values)
{
    row_state state = WHOLE;
    for (unsigned i = 0; i < p->fields->len; i++) {
        const field *f = field_at(p, i);
        if (isnan(values[i]) && f->role != DERIVATIVE)
            state = MAX(state, f->role == INPUT && p->incomplete == FILL ? FILLED : UNUSABLE);
        else if (f->words && values[i] == UNSEEN)
            state = MAX(state, p->averages ? FILLED : UNUSABLE);
    }
    return state;
}

GPtrArray *plan_short_names(const plan *p, field_role role)
{
    GPtrArray *names = new_list();
    for (unsigned i = 0; i < p->fields->len; i++)
        if (field_at(p, i)->role == role)
            g_ptr_array_add(names, short_name(field_at(p, i)->name));
    return names;
}

char **plan_input_names(const plan *p)
{
    GPtrArray *names = g_ptr_array_new();
    for (int lag = p->lags; lag > 0; lag--)
        g_ptr_array_add(names, g_strdup_printf("%s_lag%d", field_at(p, 0)->name, lag));
    for (unsigned i = 0; i < p->fields->len && field_at(p, i)->role == INPUT; i++) {
        const field *f = field_at(p, i);
        if (!f->words)
            g_ptr_array_add(names, g_strdup(f->name));
        for (unsigned w = 1; f->words && w < f->words->len; w++)
            g_ptr_array_add(names, g_strconcat(f->name, "=", f->words->pdata[w], NULL));
    }
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, FALSE);
}

void plan_expand(const plan *p, const double *values, double *inputs)
{
    for (unsigned i = 0; i < p->fields->len && field_at(p, i)->role == INPUT; i++) {
        const field *f = field_at(p, i);
        if (!f->words) {
            *inputs++ = values[i];
            continue;
        }
        bool blank_is_value = *(const char *)f->words->pdata[0] == '\0';
        bool unknown = isnan(values[i]) ? !blank_is_value : values[i] == UNSEEN;
        for (unsigned w = 1; w < f->words->len; w++)
            *inputs++ = unknown ? NAN : (double)(values[i] == w);
    }
}

typedef struct tally {
    const char *name;
    int64_t count;
} tally;

static int largest_first(const void *left, const void *right)
{
    const tally *a = left, *b = right;
    return (a->count < b->count) - (a->count > b->count);
}

static char *describe_counts(const plan *p, bool unseen, size_t width)
{
    g_autoptr(GArray) tallies = g_array_new(FALSE, FALSE, sizeof(tally));
    for (unsigned i = 0; i < p->fields->len; i++) {
        const field *f = field_at(p, i);
        tally own = {.name = f->name, .count = unseen ? f->unseen : f->missing};
        if (own.count > 0)
            g_array_append_val(tallies, own);
    }
    g_array_sort(tallies, largest_first);
    g_autoptr(GPtrArray) counts = new_list();
    for (unsigned i = 0; i < tallies->len; i++) {
        g_autofree char *name = short_name(g_array_index(tallies, tally, i).name);
        add_item(counts, "%s %" PRId64, name, g_array_index(tallies, tally, i).count);
    }
    return list_briefly(counts, width);
}

char *plan_describe_missing(const plan *p, size_t width)
{
    return describe_counts(p, false, width);
}

char *plan_describe_unseen(const plan *p, size_t width)
{
    return describe_counts(p, true, width);
}
