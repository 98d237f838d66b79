/* A plan to and from a model's metadata. */
#include "table/classes.h"
#include "terminal/message.h"
#include "terminal/print.h"

static const char *const ROLE_NAMES[ROLES] = {"input", "target", "weight",    "group",
                                              "date",  "time",   "derivative"};

char *plan_save(const plan *p)
{
    json_t *columns = json_array();
    for (unsigned i = 0; i < p->fields->len; i++) {
        const field *f = field_at(p, i);
        json_t *words = f->words && f->role == INPUT ? json_array() : NULL;
        for (unsigned w = 0; words && w < f->words->len; w++)
            json_array_append_new(words, json_string(f->words->pdata[w]));
        json_array_append_new(columns, json_pack("{ss ss si so*}", "name", f->name, "role",
                                                 ROLE_NAMES[f->role], "place", f->first_index,
                                                 "categories", words));
    }
    g_autoptr(json_t) root =
        json_pack("{s{sb si si ss* so}}", "table", "header", p->named, "width", p->first_width,
                  "lags", p->lags, "date_order", p->date_order, "columns", columns);
    return json_dumps(root, JSON_COMPACT);
}

static bool load_field(plan *p, json_t *item)
{
    const char *name = NULL, *role_name = NULL;
    int place = 0, found = 0;
    json_t *words = NULL;
    if (json_unpack(item, "{ss ss si s?o}", "name", &name, "role", &role_name, "place", &place,
                    "categories", &words) ||
        place < 0)
        return false;
    while (found < ROLES && strcmp(role_name, ROLE_NAMES[found]) != 0)
        found++;
    if (found == ROLES || (words && found != INPUT))
        return false;
    field *f = plan_add(p, name, (field_role)found, place);
    if (!words)
        return true;
    field_use_words(f);
    f->open = false;
    for (size_t w = 0; w < json_array_size(words); w++) {
        if (!json_is_string(json_array_get(words, w)))
            return false;
        field_add_word(f, json_string_value(json_array_get(words, w)));
    }
    return f->words->len > 0;
}

static bool load_fields(plan *p, json_t *saved, bendfit_shape shape)
{
    int named = 0;
    const char *date_order = NULL;
    json_t *columns = NULL;
    if (json_unpack(saved, "{sb si si s?s so}", "header", &named, "width", &p->first_width, "lags",
                    &p->lags, "date_order", &date_order, "columns", &columns) ||
        p->lags < 0 || p->lags > shape.inputs)
        return false;
    p->named = named;
    p->date_order = g_strdup(date_order);
    for (size_t i = 0; i < json_array_size(columns); i++)
        if (!load_field(p, json_array_get(columns, i)))
            return false;
    if (plan_count(p, TARGET) != shape.outputs ||
        (p->lags && (plan_count(p, INPUT) > 0 || shape.outputs > 1)))
        return false;
    g_auto(GStrv) names = plan_input_names(p);
    return g_strv_length(names) == shape.inputs;
}

plan *plan_load(const bendfit_model *model, GError **error)
{
    g_autoptr(plan) p = plan_new();
    bendfit_shape shape = bendfit_model_shape(model);
    const char *metadata = bendfit_get_metadata(model);
    g_autoptr(json_t) root = metadata ? json_loads(metadata, 0, NULL) : NULL;
    json_t *saved = json_object_get(root, "table");
    const char *classified = bendfit_model_classified(model);
    shape.outputs = classified ? 1 : shape.outputs;
    if (!json_object_get(saved, "columns")) {
        p->first_width = (int)(shape.inputs + shape.outputs);
        for (int j = 0; j < p->first_width; j++)
            plan_add(p,
                     classified && j == shape.inputs ? classified
                                                     : bendfit_model_column(model, j)->name,
                     j < shape.inputs ? INPUT : TARGET, j);
        p->named = strcmp(field_at(p, 0)->name, "x1") != 0;
    } else if (!load_fields(p, saved, shape)) {
        fail(error, "the model is damaged: its metadata does not describe its columns");
        return NULL;
    }
    if (classified)
        take_classes(field_at(p, plan_find(p, TARGET)), model);
    int64_t column = p->lags;
    for (unsigned i = 0; i < p->fields->len && field_at(p, i)->role <= TARGET; i++) {
        field *f = field_at(p, i);
        /* A logarithm that the fit chose has a floor, and so takes any value. */
        const bendfit_column *c = bendfit_model_column(model, column);
        f->logarithm = !f->words && c->logarithm && c->floor == 0;
        column += f->words ? f->words->len - 1 : 1;
    }
    return g_steal_pointer(&p);
}
