/* A model's numbers, arranged for the vector loops of the templates.
 *
 * A strip is LANES numbers that lie side by side, and a span is a width padded to whole strips. A
 * matrix of some lines by a span is stored strip by strip: the first strip of every line, then the
 * second. Every family computes terms (units, bumps or products), and weighs them into its sums.
 * Many terms are taken a piece at a time, which bounds the stack. */
#include "export/export.h"
#include "terminal/words.h"

enum {
    LANES = 8,
    TILE_ROWS = 6, /* whose sums fit in the registers of AVX2 */
    PIECE_TERMS = 256,
    MANY_SUMS = 5, /* from here on, a strip of sums is faster than a dot product for each */
    MOST_ROWS = 8 * TILE_ROWS,
    CACHED_DOUBLES = 4096, /* a block of rows stays in the first cache, if a tile does */
    MOST_DOUBLES = 16384   /* if a tile needs more stack than this, rows go one by one */
};

typedef enum direction { FORWARD, BACKWARD } direction;

typedef struct pieces {
    int64_t terms, count, span;
} pieces;

static int64_t divide_up(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

static int64_t span_of(int64_t width)
{
    return divide_up(width, LANES) * LANES;
}

static int64_t pitch_of(int64_t sums)
{
    return sums < MANY_SUMS ? sums : span_of(sums);
}

static int64_t place_in_matrix(int64_t lines, int64_t line, int64_t column)
{
    return (column / LANES * lines + line) * LANES + column % LANES;
}

static pieces cut(int64_t terms, int64_t most)
{
    int64_t count = divide_up(terms, most);
    return (pieces){terms, count, span_of(divide_up(terms, count))};
}

/* Copies `span` columns, from the first on, of a matrix stored line by line. Padding repeats the
 * last column, because zeros would turn an infinite input into NaN. Returns the end of the copy. */
static double *pack(const double *from, int64_t lines, int64_t columns, int64_t first, int64_t span,
                    double *to)
{
    for (int64_t line = 0; line < lines; line++)
        for (int64_t i = 0; i < span; i++)
            to[place_in_matrix(lines, line, i)] =
                from[line * columns + MIN(first + i, columns - 1)];
    return to + lines * span;
}

static void use_section(layout *l, const char *name)
{
    l->sections[g_strv_length((char **)l->sections)] = name;
}

/* The step from terms to sums, given its weights term by term. Padding has the weight 0. A family
 * that differentiates backward, from each sum, also needs to read that sum's weights. */
static void lay_out_sums(layout *l, pieces p, const double *weights, int64_t sums, direction d)
{
    bool many = sums >= MANY_SUMS;
    int64_t pitch = pitch_of(sums), size = p.span * pitch;
    double *to = add_constant(l->constants, "weights", REALS, p.count * size);
    for (int64_t t = 0; t < p.terms; t++)
        for (int64_t k = 0, i = t % p.span; k < sums; k++)
            to[t / p.span * size + (many ? place_in_matrix(p.span, i, k)
                                         : place_in_matrix(sums, k, i))] = weights[t * sums + k];
    if (many)
        add_constant(l->constants, "zeros", REALS, pitch);
    add_size(l->constants, "pieces", p.count);
    add_size(l->constants, "span", p.span);
    add_size(l->constants, "sums", sums);
    add_size(l->constants, "pitch", pitch);
    use_section(l, many ? "many-sums" : "few-sums");
    use_section(l, "add-sums");
    if (d == BACKWARD)
        use_section(l, many ? "many-weights" : "few-weights");
    l->work += pitch;
}

/* Each hidden layer is its biases and then its matrix. Only a lone layer is cut into pieces. */
void lay_out_network(layout *l, const member *m)
{
    const bendfit_shape *s = &m->shape;
    int64_t last = s->hidden[s->layers - 1], size = 0, values = 0;
    pieces p = cut(last, s->layers == 1 ? PIECE_TERMS : last);
    double *widths = add_constant(l->constants, "widths", INTEGERS, s->layers);
    double *spans = add_constant(l->constants, "spans", INTEGERS, s->layers);
    for (int i = 0; i < s->layers; i++) {
        int64_t lines = i ? s->hidden[i - 1] : count_features(s);
        int64_t span = i + 1 < s->layers ? span_of(s->hidden[i]) : p.span;
        widths[i] = (double)lines;
        spans[i] = (double)span;
        size += (lines + 1) * span;
        values += span;
    }
    double *to = add_constant(l->constants, "hidden", REALS, p.count * size);
    const double *theta = values_of(m->constants, "theta") + count_heights(s), *from = theta;
    for (int64_t first = 0; first < last; first += p.span) {
        from = theta;
        for (int i = 0; i < s->layers; i++) {
            int64_t lines = (int64_t)widths[i], units = s->hidden[i], span = (int64_t)spans[i];
            to = pack(from + lines * units, 1, units, first, span, to);
            to = pack(from, lines, units, first, span, to);
            from += (lines + 1) * units;
        }
    }
    add_size(l->constants, "features", count_features(s));
    add_size(l->constants, "stride", span_of(count_features(s)));
    add_size(l->constants, "layers", s->layers);
    add_size(l->constants, "values", values);
    l->work = values;
    l->bias = from + last * s->outputs;
    lay_out_sums(l, p, from, s->outputs, BACKWARD);
    use_section(l, m->formula);
    use_section(l, "network");
    if (s->knots) {
        lay_out_bends(l, m);
        add_size(l->constants, "places", span_of(2 * s->bent));
        l->work += span_of(count_features(s)) + span_of(2 * s->bent);
        use_section(l, "bends");
        l->call = "call-bent";
    }
}

/* The inputs themselves are the terms. */
static void lay_out_plain(layout *l, const member *m)
{
    const bendfit_shape *s = &m->shape;
    const double *theta = values_of(m->constants, "theta");
    l->bias = s->intercept ? theta : NULL;
    lay_out_sums(l, cut(s->inputs, s->inputs), theta + (s->intercept ? s->outputs : 0), s->outputs,
                 BACKWARD);
    use_section(l, "plain");
}

typedef struct products {
    int64_t first;      /* the table entry of the first */
    GArray *pairs;      /* of the entries that each multiplies, as doubles */
    GHashTable *places; /* from such a pair, as text, to the entry */
} products;

static double entry_of_product(products *p, double left, double right)
{
    char *key = g_strdup_printf("%.0f %.0f", left, right);
    int entry = GPOINTER_TO_INT(g_hash_table_lookup(p->places, key));
    if (!entry) {
        entry = (int)(p->first + p->pairs->len / 2);
        g_array_append_vals(p->pairs, ((double[]){left, right}), 2);
    }
    g_hash_table_insert(p->places, key, GINT_TO_POINTER(entry));
    return entry;
}

/* The table of each input's functions is extended by products of its entries, until every term is
 * the product of just two. "pairs" names the two for each term, and then for each such product. */
void lay_out_linear(layout *l, const member *m)
{
    const bendfit_shape *s = &m->shape;
    if (strcmp(s->basis, "poly") == 0 && s->order == 1) {
        lay_out_plain(l, m);
        return;
    }
    int64_t functions = size_of(m->constants, "functions");
    int64_t factors = size_of(m->constants, "factors");
    pieces p = cut(s->terms, PIECE_TERMS);
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    products shared = {s->inputs * functions, pairs, places};
    int64_t listed = 2 * p.count * p.span;
    g_autofree double *terms = g_new0(double, listed);
    const double *entry = values_of(m->constants, "entry");
    for (double *term = terms; term < terms + 2 * s->terms; term += 2, entry += factors) {
        term[0] = entry[0];
        for (int64_t i = 1; i < factors && entry[i] > 0; i++) {
            if (i > 1)
                term[0] = entry_of_product(&shared, term[0], term[1]);
            term[1] = entry[i];
        }
    }
    int64_t entries = shared.first + pairs->len / 2;
    g_array_prepend_vals(pairs, terms, (unsigned)listed);
    memcpy(add_constant(l->constants, "pairs", INTEGERS, pairs->len), pairs->data,
           pairs->len * sizeof(double));
    add_size(l->constants, "functions", functions);
    add_size(l->constants, "singles", shared.first);
    add_size(l->constants, "entries", entries);
    l->work = entries + p.span;
    lay_out_sums(l, p, values_of(m->constants, "theta"), s->outputs, BACKWARD);
    use_section(l, m->formula);
    use_section(l, "linear");
}

/* The member's sums are components, which a matrix then mixes into the outputs. */
static void lay_out_mixing(layout *l, const double *mixing, int64_t components, int64_t outputs)
{
    int64_t span = span_of(outputs);
    double *to = add_constant(l->constants, "mixing", REALS, (1 + components) * span);
    pack(mixing, components, outputs, 0, span, to + span);
    add_size(l->constants, "mixed", span);
    l->work += pitch_of(components) + span;
    use_section(l, "mixing");
    l->call = "call-mixed";
}

void lay_out_kernel(layout *l, const member *m)
{
    const bendfit_shape *s = &m->shape;
    pieces p = cut(s->terms, PIECE_TERMS);
    pack(values_of(m->constants, "centre"), s->inputs, s->terms, 0, p.count * p.span,
         add_constant(l->constants, "centres", REALS, s->inputs * p.count * p.span));
    memcpy(add_constant(l->constants, "warps", REALS, 4 * s->inputs),
           values_of(m->constants, "warp"), 4 * s->inputs * sizeof(double));
    *add_constant(l->constants, "precision", REALS, 1) = *values_of(m->constants, "precision");
    l->work = s->inputs + p.span;
    const double *theta = values_of(m->constants, "theta");
    lay_out_sums(l, p, theta, s->components ? s->components : s->outputs, FORWARD);
    use_section(l, "kernel");
    if (s->components)
        lay_out_mixing(l, theta + s->terms * s->components, s->components, s->outputs);
}

/* How many rows go through the model together, when each takes this many doubles. */
static int64_t block_rows(int64_t doubles)
{
    if (TILE_ROWS * doubles > MOST_DOUBLES)
        return 1;
    return CLAMP(CACHED_DOUBLES / doubles / TILE_ROWS * TILE_ROWS, TILE_ROWS, MOST_ROWS);
}

static int64_t count_logarithms(const exported *e, int64_t first, int64_t end)
{
    int64_t count = 0;
    for (int64_t j = first; j < end; j++)
        count += values_of(e->columns, "logarithm")[j] != 0;
    return count;
}

GPtrArray *lay_out_model(const exported *e, layout *members)
{
    GPtrArray *constants = new_list();
    int64_t span = span_of(e->inputs), pitch = pitch_of(e->outputs), work = 0;
    double *bias = add_constant(constants, "bias", REALS, pitch);
    for (int64_t i = 0; i < e->member_count; i++) {
        const member *m = &e->members[i];
        layout *l = &members[i];
        *l = (layout){.call = "call", .constants = new_list()};
        m->family->lay_out(l, m);
        if (m->shape.knots)
            add_size(l->constants, "follows", i > 0 && share_bends(&m->shape, &m[-1].shape));
        work = MAX(work, l->work);
        for (int64_t k = 0; l->bias && k < e->outputs; k++)
            bias[k] += l->bias[k];
    }
    add_size(constants, "lanes", LANES);
    add_size(constants, "tile", TILE_ROWS);
    add_size(constants, "span", span);
    add_size(constants, "pitch", pitch);
    add_size(constants, "room", span + work + pitch);
    add_size(constants, "block", block_rows(span + work + pitch));
    add_size(constants, "logged_in", count_logarithms(e, 0, e->inputs));
    add_size(constants, "logged_out", count_logarithms(e, e->inputs, e->inputs + e->outputs));
    return constants;
}
