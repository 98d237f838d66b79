#include "model/classes.h"

#include "base/matrix.h"
#include "base/text.h"

static bool check_count(bf_error *error, int64_t count)
{
    if (count > BENDFIT_MAX_CLASSES)
        return bf_fail(error, BENDFIT_ERROR_DATA,
                       "the target has more than the limit of %d classes", BENDFIT_MAX_CLASSES);
    return count > 1 || bf_fail(error, BENDFIT_ERROR_DATA,
                                "the target has %s class, and there must be two or more",
                                count ? "only one" : "no");
}

static bool read_label(bf_error *error, const bendfit_data *data, int64_t row, double *label)
{
    *label = bf_at(&data->y, row, 0) + 0.0; /* -0 is 0 */
    return (fabs(*label) < 1e15 && *label == floor(*label)) ||
           bf_fail(error, BENDFIT_ERROR_DATA,
                   "row %lld: %g cannot stand for a class; labels are whole numbers",
                   (long long)row + 1, *label);
}

static int place_of(const double *labels, int count, double label)
{
    int place = 0;
    while (place < count && labels[place] != label)
        place++;
    return place;
}

/* Stops at the first past the limit. */
static int count_names(const char *const *names)
{
    int count = 0;
    while (count <= BENDFIT_MAX_CLASSES && names[count])
        count++;
    return count;
}

/* The labels that occur, as texts, in rising order. */
static const char *const *name_labels(bf_pool *pool, const bendfit_data *data)
{
    double labels[BENDFIT_MAX_CLASSES + 1];
    int count = 0;
    for (int64_t i = 0; i < data->y.rows && count <= BENDFIT_MAX_CLASSES &&
                        read_label(pool->error, data, i, &labels[count]);
         i++)
        count += place_of(labels, count, labels[count]) == count;
    bf_sort(labels, count);
    const char **names = bf_allocate(pool, count + 1, sizeof *names);
    for (int k = 0; names && k < count; k++)
        names[k] = bf_print(pool, "%.0f", labels[k]);
    return names;
}

static bool check_names(bf_error *error, const char *const *names, int count)
{
    for (int k = 0; k < count; k++)
        for (int other = 0; other < k; other++)
            if (strcmp(names[k], names[other]) == 0)
                return bf_fail(error, BENDFIT_ERROR_ARGUMENT, "classes %d and %d have one name",
                               other + 1, k + 1);
    return check_count(error, count);
}

static bendfit_model *model_of_classes(const bf_job *job, const bendfit_data *data,
                                       const bendfit_model *start)
{
    bf_local_pool pool = {.error = job->error};
    const char *target = start                ? start->link.classified
                         : data->output_names ? data->output_names[0]
                                              : "y";
    if (data->y.columns != 1)
        bf_fail(job->error, BENDFIT_ERROR_ARGUMENT,
                "loss \"cross-entropy\" takes one column of classes, not %lld targets",
                (long long)data->y.columns);
    else if (!target || !bf_is_utf8(target))
        bf_fail(job->error, BENDFIT_ERROR_ARGUMENT, "the name of y is null or not UTF-8");
    else if (job->processes && !start && !data->class_names)
        bf_fail(job->error, BENDFIT_ERROR_ARGUMENT,
                "a process may lack a class, so each must give the same class_names");
    if (!bf_ok(job->error))
        return NULL;
    const char *const *names = start               ? bf_class_names(&pool, start)
                               : data->class_names ? data->class_names
                                                   : name_labels(&pool, data);
    if (!names || !bf_ok(job->error) || !check_names(job->error, names, count_names(names)))
        return NULL;
    bendfit_model *model =
        bf_model_new(job->error, data->x.columns, count_names(names), data->input_names, names);
    if (model)
        model->link.classified = bf_copy_text(&model->pool, target);
    return model;
}

bendfit_model *bf_model_for(const bf_job *job, const bendfit_data *data, const bf_loss *loss,
                            const bendfit_model *start)
{
    bendfit_model *model = loss->classes
                               ? model_of_classes(job, data, start)
                               : bf_model_new(job->error, data->x.columns, data->y.columns,
                                              data->input_names, data->output_names);
    if (model)
        model->link.loss = loss;
    return model;
}

void bf_give_loss(bendfit_model *model, const bf_loss *loss)
{
    model->link.loss = loss;
    if (!loss->classes || !check_count(model->pool.error, model->outputs))
        return;
    model->link.classified = "y";
    model->report.classes = (double)model->outputs;
    for (int64_t k = 0; k < model->outputs; k++)
        model->link.targets[k].name = bf_print(&model->pool, "%lld", (long long)k);
}

const char **bf_class_names(bf_pool *pool, const bendfit_model *model)
{
    const char **names = bf_allocate(pool, model->outputs + 1, sizeof *names);
    for (int64_t k = 0; names && k < model->outputs; k++)
        names[k] = model->link.targets[k].name;
    return names;
}

/* The label by which the data knows each of the model's classes; NaN if it does not. */
static void find_labels(const bendfit_model *model, const char *const *given, double *labels)
{
    bool numbered = true;
    for (int64_t k = 0; k < model->outputs; k++) {
        const char *name = model->link.targets[k].name;
        labels[k] = NAN;
        for (int64_t place = 0; given && given[place]; place++)
            labels[k] = strcmp(given[place], name) == 0 ? (double)place : labels[k];
        if (!given)
            numbered &= bf_parse_number(name, &labels[k]) && labels[k] == floor(labels[k]);
    }
    for (int64_t k = 0; !numbered && k < model->outputs; k++)
        labels[k] = (double)k;
}

const int *bf_match_classes(bf_pool *pool, const bendfit_model *model, const bendfit_data *data)
{
    double labels[BENDFIT_MAX_CLASSES], label = 0;
    int *classes = bf_allocate(pool, data->y.rows, sizeof *classes), count = (int)model->outputs;
    find_labels(model, data->class_names, labels);
    for (int64_t i = 0; classes && i < data->y.rows; i++) {
        if (!read_label(pool->error, data, i, &label))
            return NULL;
        classes[i] = place_of(labels, count, label);
        if (classes[i] == count) {
            bf_fail(pool->error, BENDFIT_ERROR_DATA,
                    "row %lld: the label %.0f stands for none of the model's %d classes",
                    (long long)i + 1, label, count);
            return NULL;
        }
    }
    return classes;
}

const bendfit_data *bf_spell_out_classes(bf_pool *pool, const bendfit_model *model,
                                         const bendfit_data *data)
{
    if (!model->link.classified)
        return data;
    const int *classes = bf_match_classes(pool, model, data);
    double *targets = bf_doubles(pool, data->y.rows * model->outputs);
    bendfit_data *spelt = bf_allocate(pool, 1, sizeof *spelt);
    if (!classes || !targets || !spelt)
        return NULL;
    for (int64_t i = 0; i < data->y.rows; i++)
        targets[i * model->outputs + classes[i]] = 1;
    *spelt = *data;
    spelt->y = bendfit_rows(targets, data->y.rows, model->outputs);
    return spelt;
}

/* `values` has a row of `width` for each class. Takes their mean under p off each row. */
static void centre(const double *p, int64_t classes, int64_t width, double *values)
{
    for (int64_t j = 0; j < width; j++) {
        double mean = 0;
        for (int64_t k = 0; k < classes; k++)
            mean += p[k] * values[k * width + j];
        for (int64_t k = 0; k < classes; k++)
            values[k * width + j] -= mean;
    }
}

/* The chain rule through the link: dp_k = p_k (df_k - sum_j p_j df_j). */
static void pass_through(const double *p, int64_t classes, int64_t width, double *changes)
{
    centre(p, classes, width, changes);
    for (int64_t k = 0; k < classes; k++)
        for (int64_t j = 0; j < width; j++)
            changes[k * width + j] *= p[k];
}

void bf_to_probabilities(const bf_query *query)
{
    int64_t classes = query->core->outputs, inputs = query->core->inputs;
    for (int64_t i = 0; i < query->rows; i++) {
        double *p = query->y + i * classes;
        bf_softmax(p, classes, p);
        if (query->jacobian)
            pass_through(p, classes, inputs, query->jacobian + i * classes * inputs);
    }
}

/* With d_k the centred gradient of logit k, its Hessian plus d_k d_k' passes through the link as a
 * gradient does. */
void bf_curve_probabilities(bf_error *error, bf_query query, double *hessian)
{
    bf_local_pool pool = {.error = error};
    int64_t classes = query.core->outputs, inputs = query.core->inputs;
    double *p = query.y = bf_doubles(&pool, classes);
    double *d = query.jacobian = bf_doubles(&pool, classes * inputs);
    if (!p || !d)
        return;
    query.core->family->evaluate(&query);
    bf_softmax(p, classes, p);
    centre(p, classes, inputs, d);
    for (int64_t k = 0, at = 0; k < classes; k++)
        for (int64_t a = 0; a < inputs; a++)
            for (int64_t b = 0; b < inputs; b++)
                hessian[at++] += d[k * inputs + a] * d[k * inputs + b];
    pass_through(p, classes, inputs * inputs, hessian);
}

void bf_decode_classes(bendfit_model *model, const json_t *classified)
{
    if (!classified && !model->link.loss->classes)
        return;
    bool valid = json_is_string(classified) && model->link.loss->classes && model->outputs > 1 &&
                 model->outputs <= BENDFIT_MAX_CLASSES;
    for (const bendfit_column *c = model->link.targets; c < model->link.targets + model->outputs;
         c++)
        valid &= !c->logarithm && c->shift == 0 && c->scale == 1;
    if (valid)
        model->link.classified = bf_copy_text(&model->pool, json_string_value(classified));
    else
        bf_damaged(model->pool.error, "classified", "does not fit the loss and the outputs");
}
