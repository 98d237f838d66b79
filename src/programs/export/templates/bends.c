/* @notes
 * A network's bends in C. ../bends.c describes the segments. */

/* @segment */
/* The last of `count` segments whose lower edge is not above u, or else the first. */
static inline const double *MODEL_find_segment(const double *segments, int count, double u)
{
    int at = 0;
    for (; count > 1; count -= count / 2)
        at += (u >= segments[at + 5 * (count / 2)]) * 5 * (count / 2);
    return segments + at;
}

/* @bends: segment */
/* The first layer reads features: the first curves, the second curves and the clipped inputs.
 * Unless `slopes` is null, it gets the derivative of each by its own input, for one row. */
static inline void MEMBER_clip(int rows, const double *BENDFIT_RESTRICT u,
                               double *BENDFIT_RESTRICT features, double *BENDFIT_RESTRICT slopes)
{
    for (int r = 0; r < rows; r++)
        for (int j = 0; j < MODEL_inputs; j++) {
            double gain = MEMBER_clips[2 * j + 1];
            double z = (u[r * MODEL_span + j] - MEMBER_clips[2 * j]) * gain;
            z = fabs(z) > 1e9 ? copysign(1e9, z) : z;
            double shrink = 3 / sqrt(9 + z * z);
            features[r * MEMBER_stride + 2 * MEMBER_bent + j] = z * shrink;
            if (slopes)
                slopes[2 * MEMBER_bent + j] = gain * shrink * shrink * shrink;
        }
}

/* For each bent input and row: where its segment is in MEMBER_curves, and how far along that it is.
 */
static inline void MEMBER_place(int rows, const double *BENDFIT_RESTRICT u,
                                double *BENDFIT_RESTRICT places)
{
    for (int b = 0; b < MEMBER_bent; b++)
        for (int r = 0; r < rows; r++, places += 2) {
            double value = u[r * MODEL_span + MEMBER_sources[b]];
            const double *s =
                MODEL_find_segment(MEMBER_curves + 5 * MEMBER_segments * b, MEMBER_segments, value);
            places[0] = (double)(s - MEMBER_curves);
            places[1] = value - s[0];
        }
}

static inline void MEMBER_bend(int rows, const double *BENDFIT_RESTRICT places,
                               double *BENDFIT_RESTRICT features, double *BENDFIT_RESTRICT slopes)
{
    for (int b = 0; b < MEMBER_bent; b++)
        for (int r = 0; r < rows; r++, places += 2) {
            const double *s = MEMBER_curves + (int)places[0];
            features[r * MEMBER_stride + b] = s[1] + s[2] * places[1];
            features[r * MEMBER_stride + MEMBER_bent + b] = s[3] + s[4] * places[1];
            if (slopes) {
                slopes[b] = s[2];
                slopes[MEMBER_bent + b] = s[4];
            }
        }
}

static void MEMBER_differentiate_bent(const double *u, double *sums, double *jacobian,
                                      double *features, const double *places, double *work)
{
    double slopes[MEMBER_features], pull[MEMBER_sums * MEMBER_features] = {0};
    MEMBER_clip(1, u, features, slopes);
    MEMBER_bend(1, places, features, slopes);
    MEMBER_add(1, features, sums, pull, work);
    for (int k = 0; k < MEMBER_sums; k++, jacobian += MODEL_inputs) {
        const double *p = pull + k * MEMBER_features;
        for (int b = 0; b < MEMBER_bent; b++)
            jacobian[MEMBER_sources[b]] +=
                p[b] * slopes[b] + p[MEMBER_bent + b] * slopes[MEMBER_bent + b];
        for (int j = 0; j < MODEL_inputs; j++)
            jacobian[j] += p[2 * MEMBER_bent + j] * slopes[2 * MEMBER_bent + j];
    }
}

/* If MEMBER_follows, the member before had the same knots and clips, and left its places and
 * clipped inputs in `work`. */
static void MEMBER_add_bent(int rows, const double *u, double *sums, double *jacobian, double *work)
{
    double *places = work + rows * MEMBER_stride, *rest = places + rows * MEMBER_places;
    if (!MEMBER_follows)
        MEMBER_place(rows, u, places);
    if (jacobian) {
        MEMBER_differentiate_bent(u, sums, jacobian, work, places, rest);
        return;
    }
    if (!MEMBER_follows)
        MEMBER_clip(rows, u, work, NULL);
    MEMBER_bend(rows, places, work, NULL);
    MEMBER_add(rows, work, sums, NULL, rest);
}
