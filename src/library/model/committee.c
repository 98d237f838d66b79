#include "model/committee.h"

#include "base/matrix.h"
#include "model/network_family.h"

static bf_committee *begin(bf_pool *pool, bf_core *core, int64_t count)
{
    bf_committee *c = core->data = bf_allocate(pool, 1, sizeof *c);
    if (c)
        *c = (bf_committee){0, bf_allocate(pool, count, sizeof(bf_core)), bf_doubles(pool, count)};
    core->family = &bf_committee_family;
    core->tile_rows = INT64_MAX;
    return bf_ok(pool->error) ? c : NULL;
}

/* Counts in the member that has just been made. */
static bool admit(bf_error *error, bf_core *core, double share)
{
    bf_committee *c = core->data;
    const bf_core *member = &c->members[c->count];
    c->shares[c->count++] = share;
    core->size += member->size;
    core->parameters += member->parameters;
    core->tile_rows = bf_min(core->tile_rows, member->tile_rows);
    core->needs_guard |= member->needs_guard;
    return core->parameters <= BF_MAX_PARAMETERS ||
           bf_fail(error, BENDFIT_ERROR_MEMORY,
                   "the committee would pass the limit of %lld parameters",
                   (long long)BF_MAX_PARAMETERS);
}

bool bf_core_as_sum(bf_pool *pool, bf_core *core, const bf_committee *sum)
{
    if (sum->count == 1)
        return bf_copy_core(pool, sum->members, core);
    if (bf_merge_networks(pool, sum->members, sum->shares, sum->count, core))
        return true;
    bf_committee *c = begin(pool, core, sum->count);
    for (int64_t m = 0; c && m < sum->count; m++)
        if (!bf_copy_core(pool, &sum->members[m], &c->members[m]) ||
            !admit(pool->error, core, sum->shares[m]))
            return false;
    return c != NULL;
}

const bf_committee *bf_committee_of(const bf_core *core)
{
    return core->family == &bf_committee_family ? core->data : NULL;
}

/* A member's outputs and Jacobian come first in the scratch memory. */
static int64_t results_size(const bf_core *core, int64_t rows)
{
    return bf_padded(rows * core->outputs * (1 + core->inputs));
}

static int64_t scratch(const bf_core *core, int64_t rows)
{
    const bf_committee *c = core->data;
    int64_t most = 0;
    for (const bf_core *member = c->members; member < c->members + c->count; member++)
        most = bf_max(most, member->family->scratch(member, rows));
    return results_size(core, rows) + most;
}

static const void *prepare(const bf_core *core, bf_pool *pool)
{
    const bf_committee *c = core->data;
    const void **each = bf_allocate(pool, c->count, sizeof *each);
    for (int64_t m = 0; each && m < c->count; m++)
        if (c->members[m].family->prepare)
            each[m] = c->members[m].family->prepare(&c->members[m], pool);
    return each;
}

static bf_query member_query(const bf_query *query, int64_t m)
{
    bf_query own = *query;
    own.core = &((const bf_committee *)query->core->data)->members[m];
    own.prepared = query->prepared ? ((const void *const *)query->prepared)[m] : NULL;
    own.y = query->scratch;
    own.jacobian = query->jacobian ? own.y + query->rows * own.core->outputs : NULL;
    own.scratch += results_size(query->core, query->rows);
    return own;
}

static void add_share(double share, const double *values, int64_t count, bool first, double *sums)
{
    for (int64_t i = 0; i < count; i++)
        sums[i] = share * values[i] + (first ? 0 : sums[i]);
}

static void evaluate(const bf_query *query)
{
    const bf_committee *c = query->core->data;
    int64_t count = query->rows * query->core->outputs;
    for (int64_t m = 0; m < c->count; m++) {
        bf_query own = member_query(query, m);
        own.core->family->evaluate(&own);
        add_share(c->shares[m], own.y, count, m == 0, query->y);
        if (query->jacobian)
            add_share(c->shares[m], own.jacobian, count * own.core->inputs, m == 0,
                      query->jacobian);
    }
}

static bool hessian(bf_error *error, const bf_query *query, double *out)
{
    const bf_committee *c = query->core->data;
    int64_t size = query->core->outputs * query->core->inputs * query->core->inputs;
    bf_local_pool pool = {.error = error};
    double *part = bf_doubles(&pool, size);
    for (int64_t m = 0; m < c->count && bf_ok(error); m++) {
        bf_query own = member_query(query, m);
        bf_zero(part, size);
        own.core->family->hessian(error, &own, part);
        add_share(c->shares[m], part, size, false, out);
    }
    return bf_ok(error);
}

static void get(const bf_core *core, double *flat)
{
    const bf_committee *c = core->data;
    for (int64_t m = 0; m < c->count; flat += c->members[m++].parameters)
        bf_get_parameters(&c->members[m], flat);
}

static void set(bf_core *core, const double *flat)
{
    const bf_committee *c = core->data;
    for (int64_t m = 0; m < c->count; flat += c->members[m++].parameters)
        bf_set_parameters(&c->members[m], flat);
}

static json_t *encode(const bf_core *core)
{
    const bf_committee *c = core->data;
    json_t *list = json_array();
    for (int64_t m = 0; m < c->count; m++) {
        const bf_core *member = &c->members[m];
        list = bf_json_append(list, json_pack("{sf ss so}", "share", c->shares[m], "family",
                                              member->family->name, "shape",
                                              member->family->encode(member)));
    }
    return json_pack("{so}", "members", list);
}

static bool decode(bf_pool *pool, const bf_family *const *families, json_t *shape, bf_core *core)
{
    json_t *list = NULL, *own = NULL;
    if (!bf_json_unpack(pool->error, shape, "shape", "{so}", "members", &list))
        return false;
    bf_committee *c = begin(pool, core, (int64_t)json_array_size(list));
    for (size_t m = 0; m < json_array_size(list) && bf_ok(pool->error); m++) {
        const char *name = "";
        double share = 0;
        c->members[m] = (bf_core){.inputs = core->inputs, .outputs = core->outputs};
        if (bf_json_unpack(pool->error, json_array_get(list, m), "members", "{sF ss so}", "share",
                           &share, "family", &name, "shape", &own) &&
            (strcmp(name, core->family->name) != 0 ||
             bf_damaged(pool->error, "members", "holds a committee")) &&
            bf_decode_core(pool, families, name, own, &c->members[m]))
            admit(pool->error, core, share);
    }
    return bf_ok(pool->error) && (c->count > 0 || bf_damaged(pool->error, "members", "is empty"));
}

const bf_family bf_committee_family = {"committee", scratch, prepare, evaluate, hessian, get,
                                       set,         NULL,    NULL,    encode,   decode};
