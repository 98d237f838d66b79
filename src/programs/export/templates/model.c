/* The fixed text of a model in C. ../source.c explains the sections and the words in capitals. */

/* @opening */
/* A model fitted by bendfit. It needs only libm, allocates nothing, and is safe on any thread.
 *
 * MODEL_predict writes the outputs y for the inputs x and, unless jacobian is null,
 * dy[k] / dx[j] at jacobian[k * inputs + j].
 * MODEL_outside tells whether x leaves the range that the model was trained on. */
#include <math.h>

void MODEL_predict(const double *x, double *y, double *jacobian);
int MODEL_outside(const double *x);

/* @procedures */

/* @sigmoid */
static double MODEL_sigmoid_value(double z) { return z < -709 ? 0 : 1 / (1 + exp(-z)); }
static double MODEL_sigmoid_slope(double a) { return a - a * a; }

/* @hard-sigmoid */
static double MODEL_hard_sigmoid_value(double z) { return z < -2 ? 0 : z > 2 ? 1 : z / 4 + 0.5; }
static double MODEL_hard_sigmoid_slope(double a) { return a > 0 && a < 1 ? 0.25 : 0; }

/* @tanh */
static double MODEL_tanh_value(double z) { return tanh(z); }
static double MODEL_tanh_slope(double a) { return 1 - a * a; }

/* @relu */
static double MODEL_relu_value(double z) { return z < 0 ? 0 : z; }
static double MODEL_relu_slope(double a) { return a > 0; }

/* @softplus */
static double MODEL_softplus_value(double z) { return fmax(z, 0) + log1p(exp(-fabs(z))); }
static double MODEL_softplus_slope(double a) { return -expm1(-a); }

/* @identity */
static double MODEL_identity_value(double z) { return z; }
static double MODEL_identity_slope(double a) { return (void)a, 1; }

/* @poly */
static void MODEL_poly_fill(double u, int count, double *f, double *d)
{
    for (int n = 1; n < count; n++) {
        f[n] = n > 1 ? 2 * u * f[n - 1] - f[n - 2] : u;
        d[n] = n > 1 ? 2 * (f[n - 1] + u * d[n - 1]) - d[n - 2] : 1;
    }
}

/* @powers */
static void MODEL_powers_fill(double u, int count, double *f, double *d)
{
    for (int n = 1; n < count; n++) {
        f[n] = u * f[n - 1];
        d[n] = n * f[n - 1];
    }
}

/* @fourier */
static void MODEL_fourier_fill(double u, int count, double *f, double *d)
{
    for (int n = 1; n < count; n++) {
        double w = 3.141592653589793 * ((n + 1) / 2);
        f[n] = n % 2 ? sin(w * u) : cos(w * u);
        d[n] = n % 2 ? w * cos(w * u) : -w * sin(w * u);
    }
}

/* @gauss */
static void MODEL_gauss_fill(double u, int count, double *f, double *d)
{
    for (int n = 1; n < count; n++) {
        double w = count > 2 ? (count - 2) / 2.0 : 1, t = w * u + count / 2.0 - n;
        f[n] = exp(-t * t / 2);
        d[n] = -t * w * f[n];
    }
}

/* @network */
static void MEMBER_add(const double *u, double *y, double *jacobian)
{
    double value[MEMBER_values], delta[MEMBER_values];
    const double *end = MEMBER_theta;
    int last = 0;
    for (int j = 0; j < MODEL_inputs; j++)
        value[j] = u[j];
    for (int l = 0; l < MEMBER_layers; l++) {
        int n = MEMBER_width[l], m = MEMBER_width[l + 1];
        double *out = value + last + n;
        for (int j = 0; j < m; j++)
            out[j] = end[n * m + j];
        for (int i = 0; i < n; i++)
            for (int j = 0; j < m; j++)
                out[j] += value[last + i] * end[i * m + j];
        for (int j = 0; l + 1 < MEMBER_layers && j < m; j++)
            out[j] = FORMULA_value(out[j]);
        end += (n + 1) * m;
        last += n;
    }
    for (int k = 0; k < MODEL_outputs; k++)
        y[k] += value[last + k];
    for (int k = 0; jacobian && k < MODEL_outputs; k++) {
        const double *w = end;
        int at = last;
        for (int j = 0; j < MODEL_outputs; j++)
            delta[at + j] = j == k;
        for (int l = MEMBER_layers - 1; l >= 0; l--) {
            int n = MEMBER_width[l], m = MEMBER_width[l + 1];
            w -= (n + 1) * m;
            at -= n;
            for (int i = 0; i < n; i++) {
                double sum = 0;
                for (int j = 0; j < m; j++)
                    sum += w[i * m + j] * delta[at + n + j];
                if (l > 0)
                    delta[at + i] = sum * FORMULA_slope(value[at + i]);
                else
                    jacobian[k * MODEL_inputs + i] += sum;
            }
        }
    }
}

/* @linear */
static void MEMBER_add(const double *u, double *y, double *jacobian)
{
    enum { count = MEMBER_functions };
    double table[MODEL_inputs * count], slopes[MODEL_inputs * count];
    for (int j = 0; j < MODEL_inputs; j++) {
        table[j * count] = 1;
        slopes[j * count] = 0;
        FORMULA_fill(u[j], count, table + j * count, slopes + j * count);
    }
    for (int t = 0; t < MEMBER_terms; t++) {
        const int *entry = MEMBER_entry + t * MEMBER_factors;
        /* The term itself, and then its derivative through each factor. */
        for (int by = -1; by < (jacobian ? MEMBER_factors : 0); by++) {
            double product = 1;
            for (int i = 0; i < MEMBER_factors; i++)
                product *= (i == by ? slopes : table)[entry[i]];
            for (int k = 0; k < MODEL_outputs; k++)
                *(by < 0 ? y + k : jacobian + k * MODEL_inputs + entry[by] / count) +=
                    MEMBER_theta[t * MODEL_outputs + k] * product;
        }
    }
}

/* @kernel */
static void MEMBER_add(const double *u, double *y, double *jacobian)
{
    double v[MODEL_inputs], slopes[MODEL_inputs];
    for (int j = 0; j < MODEL_inputs; j++) {
        const double *w = MEMBER_warp + 4 * j; /* low, factor, bend and gain */
        double s = 1 + w[2] * (u[j] - w[0]) * w[1], z = fmax(s, fmin(1, 1 + w[2]) / 2);
        double far = fmax(1, 1 + w[2]);
        v[j] = w[2] == 0 ? u[j] : w[3] * (log(z) + (s - z) / far);
        slopes[j] = MEMBER_precision[0] * (w[2] == 0 ? 1 : w[3] * w[1] * w[2] / (s < z ? far : z));
    }
    for (int t = 0; t < MEMBER_terms; t++) {
        double step[MODEL_inputs], squares = 0;
        for (int j = 0; j < MODEL_inputs; j++) {
            step[j] = MEMBER_centre[j * MEMBER_terms + t] - v[j];
            squares += step[j] * step[j];
        }
        double bump = exp(-0.5 * MEMBER_precision[0] * squares);
        for (int k = 0; k < MODEL_outputs; k++) {
            double term = MEMBER_theta[t * MODEL_outputs + k] * bump;
            y[k] += term;
            for (int j = 0; jacobian && j < MODEL_inputs; j++)
                jacobian[k * MODEL_inputs + j] += term * step[j] * slopes[j];
        }
    }
}

/* @columns */
void MODEL_predict(const double *x, double *y, double *jacobian)
{
    double u[MODEL_inputs], inner[MODEL_inputs];
    for (int j = 0; j < MODEL_inputs; j++) {
        u[j] = x[j];
        inner[j] = MODEL_factor[j];
        if (MODEL_logarithm[j]) {
            u[j] = log(x[j] < MODEL_least[j] ? MODEL_least[j] : x[j]);
            inner[j] = x[j] < MODEL_least[j] ? 0 : inner[j] / x[j];
        }
        u[j] = (u[j] - MODEL_shift[j]) * MODEL_factor[j];
    }
    for (int k = 0; k < MODEL_outputs; k++)
        y[k] = 0;
    for (int i = 0; jacobian && i < MODEL_outputs * MODEL_inputs; i++)
        jacobian[i] = 0;
    /* @member */
    MEMBER_add(u, y, jacobian);
    /* @link */
    for (int k = 0; k < MODEL_outputs; k++) {
        double slope = MODEL_scale[MODEL_inputs + k];
        y[k] = MODEL_shift[MODEL_inputs + k] + slope * y[k];
        if (MODEL_logarithm[MODEL_inputs + k]) {
            y[k] = exp(y[k]);
            slope *= y[k];
        }
        for (int j = 0; jacobian && j < MODEL_inputs; j++)
            jacobian[k * MODEL_inputs + j] *= slope * inner[j];
    }
}

int MODEL_outside(const double *x)
{
    for (int j = 0; j < MODEL_inputs; j++)
        if (!(x[j] >= MODEL_low[j] && x[j] <= MODEL_high[j]))
            return 1;
    return 0;
}
