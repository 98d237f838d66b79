/* @notes
 * Products with a matrix in C, and the step from a member's terms to its sums. Each lane keeps a
 * sum of its own, because a compiler may not reorder one sum to use vectors. */

/* @combine */
/* A strip of out = bias + in w, for a tile of rows. */
static inline void MODEL_combine_tile(int lines, int span, const double *in, int pitch,
                                      const MODEL_vector *w, const MODEL_vector *bias,
                                      MODEL_vector *out)
{
    MODEL_vector sum[MODEL_tile][MODEL_vectors];
    BENDFIT_EACH (r, MODEL_tile)
        BENDFIT_EACH (l, MODEL_vectors)
            sum[r][l] = bias[l];
    for (int i = 0; i < lines; i++, w += MODEL_vectors)
        BENDFIT_EACH (r, MODEL_tile)
            BENDFIT_EACH (l, MODEL_vectors)
                sum[r][l] += in[r * pitch + i] * w[l];
    BENDFIT_EACH (r, MODEL_tile)
        BENDFIT_EACH (l, MODEL_vectors)
            out[r * (span / MODEL_lanes) * MODEL_vectors + l] = sum[r][l];
}

/* The same for one row, in four sums that do not wait for each other. */
static inline void MODEL_combine_row(int lines, const double *in, const MODEL_vector *w,
                                     const MODEL_vector *bias, MODEL_vector *out)
{
    MODEL_vector sum[4][MODEL_vectors];
    BENDFIT_EACH (n, 4)
        BENDFIT_EACH (l, MODEL_vectors)
            sum[n][l] = n == 0 ? bias[l] : MODEL_zero;
    for (; lines >= 4; lines -= 4, in += 4, w += 4 * MODEL_vectors)
        BENDFIT_EACH (n, 4)
            BENDFIT_EACH (l, MODEL_vectors)
                sum[n][l] += in[n] * w[n * MODEL_vectors + l];
    for (int i = 0; i < lines; i++, w += MODEL_vectors)
        BENDFIT_EACH (l, MODEL_vectors)
            sum[0][l] += in[i] * w[l];
    BENDFIT_EACH (l, MODEL_vectors)
        out[l] = (sum[0][l] + sum[1][l]) + (sum[2][l] + sum[3][l]);
}

/* out = bias + in w. The rows of `in` are `pitch` apart, and those of `out` a span. The matrix w
 * has the first strip of lanes of all its lines, then the second, and so on. */
static void MODEL_combine(int rows, int lines, int span, const double *BENDFIT_RESTRICT in,
                          int pitch, const double *BENDFIT_RESTRICT w,
                          const double *BENDFIT_RESTRICT bias, double *BENDFIT_RESTRICT out)
{
    int tiled = rows - rows % MODEL_tile;
    for (int s = 0; tiled > 0 && s < span; s += MODEL_lanes)
        for (int r = 0; r < tiled; r += MODEL_tile)
            MODEL_combine_tile(lines, span, in + r * pitch, pitch, MODEL_strip(w + s * lines),
                               MODEL_strip(bias + s), (MODEL_vector *)(out + r * span + s));
    for (int r = tiled; r < rows; r++)
        for (int s = 0; s < span; s += MODEL_lanes)
            MODEL_combine_row(lines, in + r * pitch, MODEL_strip(w + s * lines),
                              MODEL_strip(bias + s), (MODEL_vector *)(out + r * span + s));
}

/* @dots */
/* out = w in: the dot product of one span with each line of a matrix. */
static inline void MODEL_dots(int lines, int span, const double *in, const double *w, double *out)
{
    for (int i = 0; i < lines; i++) {
        MODEL_vector sum[MODEL_vectors];
        BENDFIT_EACH (l, MODEL_vectors)
            sum[l] = MODEL_zero;
        for (int s = 0; s < span; s += MODEL_lanes)
            BENDFIT_EACH (l, MODEL_vectors)
                sum[l] += MODEL_strip(in + s)[l] * MODEL_strip(w + s * lines + i * MODEL_lanes)[l];
        double a[MODEL_lanes];
        memcpy(a, sum, sizeof a);
        out[i] = ((a[0] + a[4]) + (a[2] + a[6])) + ((a[1] + a[5]) + (a[3] + a[7]));
    }
}

/* @few-sums: dots */
static void MEMBER_weigh(int rows, int piece, const double *terms, double *sums)
{
    const double *w = MEMBER_weights + piece * MEMBER_span * MEMBER_pitch;
    for (int r = 0; r < rows; r++)
        MODEL_dots(MEMBER_sums, MEMBER_span, terms + r * MEMBER_span, w, sums + r * MEMBER_pitch);
}

/* @few-weights */
/* The weights of a piece's terms in sum k. */
static inline void MEMBER_weights_in(int piece, int k, double *BENDFIT_RESTRICT out)
{
    const double *w = MEMBER_weights + piece * MEMBER_span * MEMBER_pitch + k * MODEL_lanes;
    for (int s = 0; s < MEMBER_span; s += MODEL_lanes)
        BENDFIT_EACH (l, MODEL_vectors)
            ((MODEL_vector *)(out + s))[l] = MODEL_strip(w + s * MEMBER_sums)[l];
}

/* @many-sums: combine */
static void MEMBER_weigh(int rows, int piece, const double *terms, double *sums)
{
    const double *w = MEMBER_weights + piece * MEMBER_span * MEMBER_pitch;
    MODEL_combine(rows, MEMBER_span, MEMBER_pitch, terms, MEMBER_span, w, MEMBER_zeros, sums);
}

/* @many-weights */
/* The weights of a piece's terms in sum k. */
static inline void MEMBER_weights_in(int piece, int k, double *BENDFIT_RESTRICT out)
{
    const double *w = MEMBER_weights + piece * MEMBER_span * MEMBER_pitch;
    for (int t = 0; t < MEMBER_span; t++)
        out[t] = w[(k / MODEL_lanes * MEMBER_span + t) * MODEL_lanes + k % MODEL_lanes];
}

/* @add-sums */
/* `spare` has room for another copy of the sums. */
static void MEMBER_add_piece(int rows, int piece, const double *terms,
                             double *BENDFIT_RESTRICT sums, double *BENDFIT_RESTRICT spare)
{
    MEMBER_weigh(rows, piece, terms, spare);
    for (int i = 0; i < rows * MEMBER_pitch; i++)
        sums[i] += spare[i];
}
