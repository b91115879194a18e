static double aux_pnorm(double x) { return erfc(-x*0.7071067811865476)/2; }

static double aux_dnorm(double x) { return exp(-x*x/2)*0.3989422804014327; }

/* Far into the lower tail, by Laplace's continued fraction. */
static double aux_log_pnorm(double x)
{
    double ratio = -x;
    if (!(x < -20)) return x > 0 ? log1p(-aux_pnorm(-x)) : log(aux_pnorm(x));
    for (int k = 12; k > 0; k--) ratio = k/ratio - x;
    return -x*x/2 - 0.9189385332046728 - log(ratio);
}

/* Newton's method on the logarithm of the tail. The last step keeps the digits of a quantile near zero. */
static double aux_qnorm(double p)
{
    const double tail = p < 0.5 ? p : 1 - p;
    double x = -sqrt(-2*log(tail));
    for (int k = 0; k < 8 && tail > 0; k++)
        x -= (aux_log_pnorm(x) - log(tail))*exp(aux_log_pnorm(x) + x*x/2 + 0.9189385332046728);
    if (tail > 0.25) x -= (erf(x*0.7071067811865476)/2 - (tail - 0.5))/aux_dnorm(x);
    return p < 0.5 ? x : p == 0.5 ? 0 : -x;
}

/* Bessel's I of order 0 or 1, times exp(-|x|): the power series, or Hankel's expansion. */
static double aux_bessel(double order, double x)
{
    const double size = fabs(x);
    double term = size < 25 ? pow(size/2, order)*exp(-size) : 0.3989422804014327/sqrt(size), total = term;
    for (int k = 1; k < 50; k++) {
        term *= size < 25 ? x*x/(4*k*(k + order)) : ((2*k - 1)*(2*k - 1) - 4*order)/(8*k*size);
        total += term;
    }
    return order > 0 && x < 0 ? -total : total;
}

static double aux_logit(double x) { return x < 0.3 || x > 0.7 ? log(x/(1 - x)) : 2*atanh(2*x - 1); }

static double aux_sign(double x) { return x > 0 ? 1 : x < 0 ? -1 : x; }

static double aux_min(double x, double y) { return x < y || isnan(x) ? x : y; }

static double aux_max(double x, double y) { return x > y || isnan(x) ? x : y; }

static double aux_logaddexp(double x, double y) { return x == y ? x + log(2.0) : fmax(x, y) + log1p(exp(-fabs(x - y))); }

/* The corrections of the Euler-Maclaurin formula to the sum of (a + k)^-s over k >= 0. */
static double aux_corrections(double s, double a)
{
    const double bernoulli[] = {1.0/6, -1.0/30, 1.0/42, -1.0/30, 5.0/66, -691.0/2730, 7.0/6};
    double total = pow(a, -s)/2, term = s*pow(a, -s - 1)/2;
    for (int k = 1; k <= 7; k++) {
        total += bernoulli[k - 1]*term;
        term *= (s + 2*k - 1)*(s + 2*k)/((2*k + 1)*(2*k + 2)*a*a);
    }
    return total;
}

/* Hurwitz's zeta function, for s > 1 and a > -1e6. */
static double aux_zeta(double s, double a)
{
    double total = 0;
    if (!(s > 1 && a > -1e6)) return NAN;
    for (; a < 20 + fmin(s, 200); a++) total += pow(a, -s);
    return total + pow(a, 1 - s)/(s - 1) + aux_corrections(s, a);
}

/* A derivative of Riemann's zeta function at s > 1. The terms from 40 on are 40^-s g(s); the arrays hold derivatives. */
static double aux_dzeta(double order, double s)
{
    const int last = (int)order;
    const double weights[] = {1.0/2, 1.0/12, 0, -1.0/720, 0, 1.0/30240, 0, -1.0/1209600};
    double rest[last + 1], rising[last + 1], total = 0;
    if (!(s > 1)) return NAN;
    for (int m = 0; m <= last; m++) rest[m] = (m ? -m*rest[m - 1] : 40)/(s - 1), rising[m] = !m;
    for (int j = 0; j < 8; j++)
        for (int m = last; m >= 0; m--) {
            rest[m] += rising[m]*weights[j];
            rising[m] = (rising[m]*(s + j) + (m ? m*rising[m - 1] : 0))/40;
        }
    for (int k = last; k > 0; k--)
        for (int m = 0; m < k; m++) rest[m] = rest[m + 1] - rest[m]*log(40.0);
    for (int j = 39; j > 0; j--) total += pow(-log(j), order)*pow(j, -s);
    return total + pow(40, -s)*rest[0];
}

static double aux_polygamma(double order, double x)
{
    double total = 0;
    if (order > 0) return (fmod(order, 2) > 0 ? 1 : -1)*tgamma(order + 1)*aux_zeta(order + 1, x);
    if (!(x > -1e6)) return NAN;
    for (; x < 20; x++) total -= 1/x;
    return total + log(x) - aux_corrections(1, x);
}

/* At the node anchor + offset: the log-density, the kernels, and then bounds on the rounding error of the terms. */
typedef void aux_integrand(double anchor, double offset, const double *inputs, double *values);

/* For each kernel: the sum of its terms, of their sizes, and of the sizes on the fringe of what doubles reach. */
static void aux_tally(int count, double sums[][3], const double *values, double mass, int fringe)
{
    for (int k = 0; k < count; k++) {
        const double term = k ? values[k]*mass : mass;
        if (!isfinite(term) && mass < 1e-17) continue;
        sums[k][0] += term;
        sums[k][1] += fabs(term);
        if (fringe) sums[k][2] += fabs(term);
    }
}

/* Writes the results so far and then their errors, and returns whether more nodes may change them. */
static int aux_judge(int count, double sums[][3], const int *settled, const double *drift, int whole, double *results)
{
    const int lacking = whole && !(fabs(sums[0][0] - 1) < 1e-7);
    int more = lacking && sums[0][0] < 1;
    for (int k = 0; k < count/2; k++) {
        const int hopeless = !isfinite(sums[k][1]) || sums[k][2] > 1e-10*sums[k][1];
        results[k] = settled[k] && !hopeless && !(k && lacking) ? sums[k][0] : NAN;
        results[count/2 + k] = sums[count/2 + k][1] + sums[k][2] + drift[k];
        more = more || !(settled[k] || hopeless);
    }
    return more;
}

/* The integrand at the image of y in (a, b), under an exponential or logistic map. Returns the log-density of y. */
static double aux_place(aux_integrand *f, const double *inputs, double y, double a, double b, double *values)
{
    const int bounded = isfinite(b - a), left = bounded ? y < 0 : isfinite(a);
    const double grow = exp(bounded ? -fabs(y) : y), gap = bounded ? (b - a)*grow/(1 + grow) : grow;
    f(left ? a : b, left ? gap : -gap, inputs, values);
    return values[0] + log(bounded ? gap/(1 + grow) : gap);
}

/* Finds the y at which the mass on (a, b) is densest, on ever finer grids, and returns the width there. */
static double aux_peak(aux_integrand *f, const double *inputs, double a, double b, double *values, double *centre)
{
    double step = 32, height[17];
    *centre = 0;
    for (int pass = 0; pass < 20; pass++) {
        int best = 0;
        step /= 4;
        for (int j = 0; j < 17; j++) {
            height[j] = aux_place(f, inputs, *centre + step*(j - 8), a, b, values);
            if (!isfinite(height[j])) height[j] = -INFINITY;
            if (height[j] > height[best]) best = j;
        }
        *centre += step*(best - 8);
        if (!(height[best] - fmin(height[best - (best > 0)], height[best + (best < 16)]) > 1)) break;
    }
    return fmin(4*step, 1.5);
}

/* The trapezoid rule in t, for y = centre + width sinh(t) on each piece, with the step halved until it settles. */
static void aux_integrate(aux_integrand *f, const double *inputs, int last, double *edges, int whole,
                          int count, double *results)
{
    double values[count], sums[count][3], before[count][3], drift[count], centre[last], width[last];
    int settled[count];
    for (int k = 0; k < 3*count; k++) sums[k/3][k%3] = 0;
    for (int i = 1; i < last; i++) {
        const double knot = fmin(fmax(isfinite(edges[i]) ? edges[i] : 0, edges[0]), edges[last]);
        int j = i;
        for (; j > 1 && edges[j - 1] > knot; j--) edges[j] = edges[j - 1];
        edges[j] = knot;
    }
    for (int i = 0; i < last; i++) width[i] = aux_peak(f, inputs, edges[i], edges[i + 1], values, centre + i);
    for (int level = 5; level <= 13; level++) {
        const int half = 1 << level, finer = level > 5;
        for (int k = 0; k < 3*count; k++) sums[k/3][k%3] = (before[k/3][k%3] = sums[k/3][k%3])/2;
        for (int i = 0; i < last; i++) {
            const double step = asinh(600/width[i])/half;
            for (int j = finer - half; j <= half && !(edges[i] >= edges[i + 1]); j += 1 + finer) {
                const double y = centre[i] + width[i]*sinh(j*step);
                double mass = exp(aux_place(f, inputs, y, edges[i], edges[i + 1], values))*width[i]*cosh(j*step)*step;
                if (!isfinite(mass) && fabs(y - centre[i]) > 5*width[i]) mass = 0;
                aux_tally(count, sums, values, mass, fabs(y) > 500 || (whole && mass < 1e-100));
            }
        }
        const double tolerance = 1e-10 + (whole && level > 9 ? fmin(10*fabs(sums[0][0] - 1), 1e-8) : 0);
        for (int k = 0; k < count; k++) {
            const double change = fabs(sums[k][0] - before[k][0]);
            const double size = sums[k][1] + 1e-295; /* Numbers that nearly underflow have too few digits to settle. */
            settled[k] = change <= tolerance*size && fabs(sums[k][1] - before[k][1]) <= 0.01*size;
            drift[k] = change*(level > 9 ? 1 : 1e-4);
        }
        if (!aux_judge(count, sums, settled, drift, whole, results) && finer) break;
    }
}

/* The means of f's values over the rows of a design, by Kahan's summation. The first inputs receive each row. */
static void aux_average(aux_integrand *f, double *inputs, int width, const double *const *columns, int rows,
                        int count, double *results)
{
    double values[count], lost[count];
    for (int k = 0; k < count; k++) results[k] = lost[k] = 0;
    for (int i = 0; i < rows; i++) {
        for (int j = 0; j < width; j++) inputs[j] = columns[j][i];
        f(0, 0, inputs, values);
        for (int k = 0; k < count; k++) {
            const double term = values[k] - lost[k], total = results[k] + term;
            lost[k] = (total - results[k]) - term, results[k] = total;
        }
    }
    for (int k = 0; k < count; k++) results[k] /= rows;
}

/* A sum over integers, outwards from the mode. The range doubles until what that adds is negligible. */
static void aux_summate(aux_integrand *f, const double *inputs, int last, double *edges, int whole,
                        int count, double *results)
{
    const double lower = ceil(edges[0]), upper = floor(edges[last]);
    double values[count], sums[count][3], added[count], mode = fmin(fmax(0, lower), upper), top = -INFINITY;
    int settled[count];
    for (int k = 0; k < 3*count; k++) sums[k/3][k%3] = 0;
    for (int power = 18; power >= 0; power--) {
        const double start = mode;
        for (int j = 0; j < 9; j++) {
            const double x = fmin(fmax(start + ldexp(j%2 ? -(j + 1)/2 : j/2, 2*power), lower), upper);
            f(x, 0, inputs, values);
            if (isfinite(values[0]) && values[0] > top) top = values[0], mode = x;
        }
    }
    for (int level = 5; level <= 22; level++) {
        for (int k = 0; k < count; k++) added[k] = -sums[k][1];
        for (long j = level > 5 ? 1L << level : 0; j < 2L << level; j++) {
            const double x = j%2 ? mode - 1 - j/2 : mode + j/2;
            if (x < lower || x > upper) continue;
            f(x, 0, inputs, values);
            aux_tally(count, sums, values, exp(values[0]), exp(values[0]) < 1e-100 && j > 64);
        }
        for (int k = 0; k < count; k++) settled[k] = (added[k] += sums[k][1]) <= 1e-13*sums[k][1];
        if (!aux_judge(count, sums, settled, added, whole, results) && level > 5) break;
    }
}

/* The value of a formula in run 0, and the sum of its changes in three runs that disturb its inputs. */
static void aux_shake(aux_integrand *f, const double *inputs, int last, double *edges, int whole,
                      int count, double *results)
{
    double values[count];
    (void)last, (void)edges, (void)whole;
    f(0, 0, inputs, results);
    for (int run = 1; run <= 3; run++) {
        f(run, 0, inputs, values);
        results[1] += fabs(values[0] - results[0]);
    }
}

/* The least mean of a function of the first two inputs, by damped Newton steps from zero. The kernels are its two
   slopes, its three curvatures, and itself. The minimum takes the place of the slopes. */
static void aux_solve(aux_integrand *f, double *inputs, int last, double *edges, int whole, int count, double *results)
{
    double a = 0, b = 0, da = 0, db = 1e-3, least = INFINITY;
    for (int pass = 0; pass < 300; pass++) {
        inputs[0] = a + da, inputs[1] = b + db;
        aux_integrate(f, inputs, last, edges, whole, count, results);
        const double u = results[1], v = results[2], p = results[3], q = results[4], r = results[5];
        const double height = results[6], size = fabs(inputs[0]) + fabs(inputs[1]), det = p*r - q*q;
        const double all = fabs(u) + fabs(v) + fabs(p) + fabs(q) + fabs(r), du = results[8], dv = results[9];
        const int lower = height <= least + 1e-10*fabs(height) || fabs(da) + fabs(db) < 1e-6*size;
        const int taken = lower && isfinite(all + height), convex = taken && p > 0 && det > 0;
        if (taken) a = inputs[0], b = inputs[1], least = height;
        da = convex ? (q*v - r*u)/det : taken ? -u/all : da/2;
        db = convex ? (q*u - p*v)/det : taken ? -v/all : db/2;
        const double length = fabs(da) + fabs(db);
        if (length > 1e-10*size) continue;
        if (!(convex && b > 0)) break;
        results[1] = a + da, results[8] = (r*du + fabs(q)*dv)/det + 1e-6*length;
        results[2] = b + db, results[9] = (p*dv + fabs(q)*du)/det + 1e-6*length;
        return;
    }
    for (int k = 0; k < count; k++) results[k] = NAN;
}
