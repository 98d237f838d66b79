/* @notes
 * The families in C. MEMBER_add takes rows of scaled inputs u, and adds the member's part to rows
 * of MEMBER_sums sums, which are MEMBER_pitch apart. Given a jacobian, there is one row, and it
 * also adds the sums' derivatives by u. `work` has the room for each row that the layout asked for.
 */

/* @network: combine dots */
/* Goes back from each sum to the features, which the first layer reads: the inputs, unless there
 * are bends. `end` is that of the piece's weights. */
static void MEMBER_differentiate(int piece, const double *end, double *BENDFIT_RESTRICT values,
                                 double *BENDFIT_RESTRICT jacobian)
{
    BENDFIT_ALIGNED double pull[MEMBER_stride + MEMBER_values];
    FORMULA_slopes(MEMBER_values / MODEL_lanes, values);
    for (int i = MEMBER_stride; i < MEMBER_stride + MEMBER_values - MEMBER_span; i++)
        pull[i] = 0;
    for (int k = 0; k < MEMBER_sums; k++) {
        const double *w = end;
        int at = MEMBER_values - MEMBER_span;
        MEMBER_weights_in(piece, k, pull + MEMBER_stride + at);
        for (int layer = MEMBER_layers - 1; layer >= 0; layer--) {
            int lines = MEMBER_widths[layer], span = MEMBER_spans[layer];
            double *delta = pull + MEMBER_stride + at;
            for (int i = 0; i < span; i++)
                delta[i] *= values[at + i];
            w -= (lines + 1) * span;
            at -= layer > 0 ? MEMBER_spans[layer - 1] : MEMBER_stride;
            MODEL_dots(lines, span, delta, w + span, pull + MEMBER_stride + at);
        }
        for (int j = 0; j < MEMBER_features; j++)
            jacobian[k * MEMBER_features + j] += pull[j];
    }
}

static void MEMBER_add(int rows, const double *u, double *sums, double *jacobian, double *work)
{
    const double *w = MEMBER_hidden;
    for (int piece = 0; piece < MEMBER_pieces; piece++) {
        const double *in = u;
        double *out = work;
        for (int layer = 0, pitch = MEMBER_stride; layer < MEMBER_layers; layer++) {
            int lines = MEMBER_widths[layer], span = MEMBER_spans[layer];
            MODEL_combine(rows, lines, span, in, pitch, w + span, w, out);
            FORMULA_values(rows * (span / MODEL_lanes), out);
            w += (lines + 1) * span;
            in = out;
            out += rows * span;
            pitch = span;
        }
        MEMBER_add_piece(rows, piece, in, sums, out);
        if (jacobian)
            MEMBER_differentiate(piece, w, work, jacobian);
    }
}

/* @plain */
static void MEMBER_add(int rows, const double *u, double *sums, double *jacobian, double *work)
{
    MEMBER_add_piece(rows, 0, u, sums, work);
    for (int k = 0; jacobian && k < MEMBER_sums; k++) {
        double weights[MEMBER_span];
        MEMBER_weights_in(0, k, weights);
        for (int j = 0; j < MODEL_inputs; j++)
            jacobian[k * MODEL_inputs + j] += weights[j];
    }
}

/* @linear */
/* The table has each input's functions, and then products of earlier entries. Each term, and each
 * such product, multiplies the two entries that MEMBER_pairs names. */
enum { MEMBER_terms = MEMBER_pieces * MEMBER_span };

static void MEMBER_fill(const double *u, double *BENDFIT_RESTRICT table,
                        double *BENDFIT_RESTRICT slopes)
{
    for (int j = 0, at = 0; j < MODEL_inputs; j++, at += MEMBER_functions) {
        table[at] = 1;
        slopes[at] = 0;
        FORMULA_fill(u[j], MEMBER_functions, table + at, slopes + at);
    }
    const int *pair = MEMBER_pairs + 2 * MEMBER_terms;
    for (int i = MEMBER_singles; i < MEMBER_entries; i++, pair += 2)
        table[i] = table[pair[0]] * table[pair[1]];
}

/* `pull` is the derivative of a sum by each entry. Entry 0 is the constant 1, and needs none. */
static inline void MEMBER_pull_pair(const int *pair, double weight, const double *table,
                                    double *pull)
{
    pull[pair[0]] += weight * table[pair[1]];
    if (pair[1] > 0)
        pull[pair[1]] += weight * table[pair[0]];
}

static void MEMBER_differentiate(const double *table, const double *slopes, double *jacobian)
{
    for (int k = 0; k < MEMBER_sums; k++) {
        double pull[MEMBER_entries] = {0}, weights[MEMBER_span];
        for (int piece = 0; piece < MEMBER_pieces; piece++) {
            MEMBER_weights_in(piece, k, weights);
            for (int t = 0; t < MEMBER_span; t++)
                MEMBER_pull_pair(MEMBER_pairs + 2 * (piece * MEMBER_span + t), weights[t], table,
                                 pull);
        }
        for (int i = MEMBER_entries - 1; i >= MEMBER_singles; i--)
            MEMBER_pull_pair(MEMBER_pairs + 2 * (MEMBER_terms + i - MEMBER_singles), pull[i], table,
                             pull);
        for (int j = 0; j < MODEL_inputs; j++)
            for (int i = j * MEMBER_functions + 1; i < (j + 1) * MEMBER_functions; i++)
                jacobian[k * MODEL_inputs + j] += pull[i] * slopes[i];
    }
}

static void MEMBER_add(int rows, const double *u, double *sums, double *jacobian, double *work)
{
    double *terms = work, *spare = terms + rows * MEMBER_span,
           *tables = spare + rows * MEMBER_pitch;
    double slopes[MEMBER_singles];
    for (int r = 0; r < rows; r++)
        MEMBER_fill(u + r * MODEL_span, tables + r * MEMBER_entries, slopes);
    for (int piece = 0; piece < MEMBER_pieces; piece++) {
        const int *pairs = MEMBER_pairs + 2 * piece * MEMBER_span;
        for (int r = 0; r < rows; r++) {
            const double *table = tables + r * MEMBER_entries;
            for (int t = 0; t < MEMBER_span; t++)
                terms[r * MEMBER_span + t] = table[pairs[2 * t]] * table[pairs[2 * t + 1]];
        }
        MEMBER_add_piece(rows, piece, terms, sums, spare);
    }
    if (jacobian && rows == 1)
        MEMBER_differentiate(tables, slopes, jacobian);
}

/* @kernel: exponential */
/* Input j as the centres have it, and the slope of that. A bend of 0 is no warp. */
static inline double MEMBER_warp(int j, double u, double *slope)
{
    const double *w = MEMBER_warps + 4 * j;
    double low = w[0], factor = w[1], bend = w[2], gain = w[3];
    *slope = 1;
    if (!(fabs(bend) > 0))
        return u;
    double least = (bend < 0 ? 1 + bend : 1) / 2, steepest = bend > 0 ? 1 + bend : 1;
    double s = 1 + bend * (u - low) * factor;
    *slope = gain * factor * bend / (s < least ? steepest : s);
    return gain * (s < least ? log(least) + (s - least) / steepest : log(s));
}

static void MEMBER_exponents(const double *BENDFIT_RESTRICT centres,
                             const double *BENDFIT_RESTRICT v, double *BENDFIT_RESTRICT out)
{
    for (int s = 0; s < MEMBER_span; s += MODEL_lanes) {
        MODEL_vector squares[MODEL_vectors];
        BENDFIT_EACH (l, MODEL_vectors)
            squares[l] = MODEL_zero;
        for (int j = 0; j < MODEL_inputs; j++, centres += MODEL_lanes)
            BENDFIT_EACH (l, MODEL_vectors) {
                MODEL_vector step = MODEL_strip(centres)[l] - v[j];
                squares[l] += step * step;
            }
        BENDFIT_EACH (l, MODEL_vectors)
            ((MODEL_vector *)(out + s))[l] = -0.5 * MEMBER_precision[0] * squares[l];
    }
}

/* The bumps' derivatives by one input are terms too, and are weighed like the bumps. */
static void MEMBER_differentiate(int piece, const double *centres, const double *v,
                                 const double *slopes, const double *bumps, double *jacobian)
{
    BENDFIT_ALIGNED double terms[MEMBER_span], sums[MEMBER_pitch];
    for (int j = 0; j < MODEL_inputs; j++, centres += MODEL_lanes) {
        for (int s = 0; s < MEMBER_span; s += MODEL_lanes)
            BENDFIT_EACH (l, MODEL_vectors)
                ((MODEL_vector *)(terms + s))[l] =
                    MODEL_strip(bumps + s)[l] * (MODEL_strip(centres + s * MODEL_inputs)[l] - v[j]);
        MEMBER_weigh(1, piece, terms, sums);
        for (int k = 0; k < MEMBER_sums; k++)
            jacobian[k * MODEL_inputs + j] += MEMBER_precision[0] * slopes[j] * sums[k];
    }
}

static void MEMBER_add(int rows, const double *u, double *sums, double *jacobian, double *work)
{
    double *bumps = work, *spare = bumps + rows * MEMBER_span, *v = spare + rows * MEMBER_pitch;
    double slopes[MODEL_inputs] = {0};
    for (int r = 0; r < rows; r++)
        for (int j = 0; j < MODEL_inputs; j++)
            v[r * MODEL_inputs + j] = MEMBER_warp(j, u[r * MODEL_span + j], slopes + j);
    for (int piece = 0; piece < MEMBER_pieces; piece++) {
        const double *centres = MEMBER_centres + piece * MEMBER_span * MODEL_inputs;
        for (int r = 0; r < rows; r++)
            MEMBER_exponents(centres, v + r * MODEL_inputs, bumps + r * MEMBER_span);
        MODEL_exponentials(rows * (MEMBER_span / MODEL_lanes), bumps);
        MEMBER_add_piece(rows, piece, bumps, sums, spare);
        if (jacobian)
            MEMBER_differentiate(piece, centres, v, slopes, bumps, jacobian);
    }
}

/* @mixing: combine */
/* The member's sums are components. MEMBER_mixing is a line of zeros, and then the matrix that
 * turns them into outputs. */
static void MEMBER_mix(int rows, const double *components, double *mixed)
{
    MODEL_combine(rows, MEMBER_sums, MEMBER_mixed, components, MEMBER_pitch,
                  MEMBER_mixing + MEMBER_mixed, MEMBER_mixing, mixed);
}

static void MEMBER_add_mixed(int rows, const double *u, double *sums, double *jacobian,
                             double *work)
{
    double *mixed = work, *components = mixed + rows * MEMBER_mixed;
    double slopes[MEMBER_sums * MODEL_inputs];
    memset(components, 0, sizeof(double[MEMBER_pitch]) * (size_t)rows);
    if (jacobian)
        memset(slopes, 0, sizeof slopes);
    MEMBER_add(rows, u, components, jacobian ? slopes : NULL, components + rows * MEMBER_pitch);
    MEMBER_mix(rows, components, mixed);
    for (int r = 0; r < rows; r++)
        for (int k = 0; k < MODEL_outputs; k++)
            sums[r * MODEL_pitch + k] += mixed[r * MEMBER_mixed + k];
    for (int j = 0; jacobian && j < MODEL_inputs; j++) {
        for (int c = 0; c < MEMBER_sums; c++)
            components[c] = slopes[c * MODEL_inputs + j];
        MEMBER_mix(1, components, mixed);
        for (int k = 0; k < MODEL_outputs; k++)
            jacobian[k * MODEL_inputs + j] += mixed[k];
    }
}
