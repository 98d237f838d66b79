/* A plan to and from a model's metadata. */
#include "table/categories.h"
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
        if (f->role == INPUT && field_inputs(f) == 0) /* a version 1 category with one value */
            continue;
        json_array_append_new(columns, json_pack("{ss ss si}", "name", f->name, "role",
                                                 ROLE_NAMES[f->role], "place", f->first_index));
    }
    g_autoptr(json_t) root =
        json_pack("{s{sb si si ss* so}}", "table", "header", p->named, "width", p->first_width,
                  "lags", p->lags, "date_order", p->date_order, "columns", columns);
    return json_dumps(root, JSON_COMPACT);
}

/* Version 1 of the model file lists a category's values here, and later ones in the model. */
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

/* False if the input fields do not add up to the model's inputs. */
static bool take_categories(const plan *p, const bendfit_model *model)
{
    int64_t column = p->lags, inputs = bendfit_model_shape(model).inputs;
    for (int i = 0; field_at(p, i)->role == INPUT; i++) {
        const bendfit_category *category =
            column < inputs ? bendfit_model_column(model, column)->category : NULL;
        if (category)
            field_take_values(field_at(p, i), category);
        column += field_inputs(field_at(p, i));
    }
    return column == inputs;
}

/* For a model that was not fitted by the programs. */
static void name_fields(plan *p, const bendfit_model *model)
{
    bendfit_shape shape = bendfit_model_shape(model);
    const char *classified = bendfit_model_classified(model);
    for (int64_t j = 0; j < shape.inputs; j++) {
        const bendfit_column *c = bendfit_model_column(model, j);
        if (!c->category || c->category->first == j)
            plan_add(p, c->category ? c->category->name : c->name, INPUT, p->first_width++);
    }
    for (int64_t k = 0; k < (classified ? 1 : shape.outputs); k++)
        plan_add(p, classified ? classified : bendfit_model_column(model, shape.inputs + k)->name,
                 TARGET, p->first_width++);
    p->named = strcmp(field_at(p, 0)->name, "x1") != 0;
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
    return plan_count(p, TARGET) == shape.outputs &&
           !(p->lags && (plan_count(p, INPUT) > 0 || shape.outputs > 1));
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
    bool described = json_object_get(saved, "columns") != NULL;
    if (!described)
        name_fields(p, model);
    if ((described && !load_fields(p, saved, shape)) || !take_categories(p, model)) {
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
        column += field_inputs(f);
    }
    p->averages = bendfit_model_blanks(model).fills != NULL;
    return g_steal_pointer(&p);
}
