/* @notes
 * Activations and bases in C. The forms are those of the library's simd/activations.h.
 *
 * An activation turns strips of sums z into values a, and values into slopes, in place.
 * A basis fills in functions f of one input and their slopes d, given the first of each. */

/* @clamp */
/* To the range from -limit to limit, keeping a NaN. It is a loop apart, since the processor
 * overlaps short loops better than one long one. */
static void MODEL_clamp(int strips, double *z, double limit)
{
    for (int i = 0; i < strips * MODEL_lanes; i++)
        z[i] = fabs(z[i]) > limit ? copysign(limit, z[i]) : z[i];
}

/* @split-exp: clamp */
/* With x = k ln 2 + r, exp(x) = 2^k (E + O) / (E - O), where E is even in r and O is odd. */
typedef struct MODEL_parts {
    double power, sum, difference; /* 2^k, E + O and E - O */
    double less_one;               /* (exp(x) - 1) (E - O) */
} MODEL_parts;

static inline double MODEL_from_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* For x from -709, where 2^k comes out as 0, to 709. */
static inline MODEL_parts MODEL_split_exp(double x)
{
    /* Adding 1.5 * 2^52 rounds to an integer, and leaves k + 1023 in the lowest 11 bits. Taking
     * that constant off again goes through the bits, so that -ffast-math cannot cancel the two. */
    double rounded = x * 1.4426950408889634 + (6755399441055744.0 + 1023);
    uint64_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    double k =
        MODEL_from_bits(bits & ~(uint64_t)2048) - MODEL_from_bits((bits & ~(uint64_t)4095) | 1023);
    double r = (x - LN2_HIGH * k) - LN2_LOW * k, s = r * r;
    double even_factor = EXP_EVEN_1 + EXP_EVEN_2 * s, even = even_factor * s + 1;
    double odd = r * ((EXP_ODD_1 + EXP_ODD_2 * s) * s + 0.5), power = MODEL_from_bits(bits << 52);
    MODEL_parts e = {power, even + odd, even - odd,
                     (power - 1) * (even_factor * s) + ((power + 1) * odd + (power - 1))};
    return e;
}

/* @exponential: split-exp */
/* For z <= 0. */
static void MODEL_exponentials(int strips, double *z)
{
    MODEL_clamp(strips, z, 709);
    for (int i = 0; i < strips * MODEL_lanes; i++) {
        MODEL_parts e = MODEL_split_exp(z[i]);
        z[i] = e.power * (e.sum / e.difference);
    }
}

/* @sigmoid: split-exp */
static void MODEL_sigmoid_values(int strips, double *z)
{
    MODEL_clamp(strips, z, 300); /* then no square is subnormal */
    for (int i = 0; i < strips * MODEL_lanes; i++) {
        MODEL_parts e = MODEL_split_exp(-z[i]);
        z[i] = e.difference / (e.power * e.sum + e.difference);
    }
}

static void MODEL_sigmoid_slopes(int strips, double *a)
{
    for (int i = 0; i < strips * MODEL_lanes; i++)
        a[i] -= a[i] * a[i];
}

/* @hard-sigmoid: clamp */
static void MODEL_hard_sigmoid_values(int strips, double *z)
{
    MODEL_clamp(strips, z, 2);
    for (int i = 0; i < strips * MODEL_lanes; i++)
        z[i] = z[i] * 0.25 + 0.5;
}

static void MODEL_hard_sigmoid_slopes(int strips, double *a)
{
    for (int i = 0; i < strips * MODEL_lanes; i++)
        a[i] = a[i] - a[i] * a[i] > 0 ? 0.25 : 0;
}

/* @tanh: split-exp */
/* tanh |z| = m / (m + 2) with m = exp(2 |z|) - 1, which keeps its accuracy near 0. */
static void MODEL_tanh_values(int strips, double *z)
{
    MODEL_clamp(strips, z, 20);
    for (int i = 0; i < strips * MODEL_lanes; i++) {
        MODEL_parts e = MODEL_split_exp(2 * fabs(z[i]));
        z[i] = copysign(e.less_one / (2 * e.difference + e.less_one), z[i]);
    }
}

static void MODEL_tanh_slopes(int strips, double *a)
{
    for (int i = 0; i < strips * MODEL_lanes; i++)
        a[i] = 1 - a[i] * a[i];
}

/* @relu */
static void MODEL_relu_values(int strips, double *z)
{
    for (int i = 0; i < strips * MODEL_lanes; i++)
        z[i] = z[i] < 0 ? 0 : z[i];
}

static void MODEL_relu_slopes(int strips, double *a)
{
    for (int i = 0; i < strips * MODEL_lanes; i++)
        a[i] = a[i] > 0 ? 1.0 : 0.0;
}

/* @softplus: split-exp */
/* max(z, 0) + log(1 + u) with u = exp(-|z|), and log(1 + u) = 2 atanh(w / 2), w = 2u / (2 + u). */
static void MODEL_softplus_values(int strips, double *z)
{
    enum { most = 32 };
    BENDFIT_ALIGNED double x[most * MODEL_lanes];
    for (; strips > 0; strips -= most, z += most * MODEL_lanes) {
        int n = (strips < most ? strips : most) * MODEL_lanes;
        for (int i = 0; i < n; i++)
            x[i] = fabs(z[i]) > 709 ? 709 : fabs(z[i]);
        for (int i = 0; i < n; i++) {
            MODEL_parts e = MODEL_split_exp(-x[i]);
            x[i] = e.power * (e.sum / (0.5 * e.power * e.sum + e.difference));
        }
        for (int i = 0; i < n; i++) {
            double w = x[i], s = 0.25 * w * w, s2 = s * s, s4 = s2 * s2;
            double low = (ATANH_1 + ATANH_2 * s) + (ATANH_3 + ATANH_4 * s) * s2;
            double middle = (ATANH_5 + ATANH_6 * s) + (ATANH_7 + ATANH_8 * s) * s2;
            double high = (ATANH_9 + ATANH_10 * s) + ATANH_11 * s2;
            z[i] = 0.5 * (z[i] + fabs(z[i])) + (w * s * ((high * s4 + middle) * s4 + low) + w);
        }
    }
}

/* 1 - exp(-a) */
static void MODEL_softplus_slopes(int strips, double *a)
{
    MODEL_clamp(strips, a, 40);
    for (int i = 0; i < strips * MODEL_lanes; i++) {
        MODEL_parts e = MODEL_split_exp(-a[i]);
        a[i] = -e.less_one / e.difference;
    }
}

/* @identity */
static void MODEL_identity_values(int strips, const double *z)
{
    (void)strips;
    (void)z;
}

static void MODEL_identity_slopes(int strips, double *a)
{
    for (int i = 0; i < strips * MODEL_lanes; i++)
        a[i] = 1;
}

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
