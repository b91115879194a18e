/* A wide number is (limb[0] + limb[1]/B + ... + limb[10]/B^10 +- error) B^exponent, for B = 2^24 and whole limbs. */
typedef struct { double limb[11], exponent, error; } aux_Wide;

static aux_Wide aux_wide_nan(void) { return (aux_Wide){{0}, 0, NAN}; }

/* Some number between -1 and 1. */
static aux_Wide aux_wide_fuzz(void) { return (aux_Wide){{0}, 0, 1}; }

/* The wide number of 26 limbs, the first two of them zero: carry, keep the leading 11, and count the rest as error. */
static aux_Wide aux_wide_carried(double *limb, double exponent, double error)
{
    aux_Wide z = {{0}, -1e15, 0};
    int first = error > 0 && error < INFINITY ? (int)floor(-log2(error)/24) : 99;
    if (!(error < INFINITY)) return aux_wide_nan();
    for (int i = 25; i >= 0; i--) {
        const double carry = i ? rint(limb[i]/16777216) : 0;
        limb[i] -= carry*16777216;
        limb[i - (i > 0)] += carry;
        if (limb[i] != 0 && i < first) first = i;
    }
    if (first == 99) return z;
    z.exponent = exponent - first;
    z.error = ldexp(error, 24*first);
    for (int i = first > 0 ? first : 0; i < 26; i++) {
        if (i - first < 11) z.limb[i - first] = limb[i];
        else z.error += ldexp(fabs(limb[i]), 24*(first - i));
    }
    return z;
}

static aux_Wide aux_wide(double x)
{
    double limb[26] = {0};
    const int exponent = x != 0 && isfinite(x) ? ilogb(x)/24 : 0;
    if (!isfinite(x)) return aux_wide_nan();
    x = ldexp(x, -24*exponent);
    for (int i = 2; i < 8; i++) x = (x - (limb[i] = rint(x)))*16777216;
    return aux_wide_carried(limb, exponent + 2, 0);
}

static double aux_wide_lead(aux_Wide x)
{
    return x.limb[0] + (x.limb[1] + (x.limb[2] + x.limb[3]/16777216)/16777216)/16777216 + 0*x.error;
}

static double aux_wide_double(aux_Wide x) { return ldexp(aux_wide_lead(x), 24*(int)fmax(fmin(x.exponent, 99), -99)); }

static aux_Wide aux_wide_error(aux_Wide x)
{
    aux_Wide z = aux_wide(x.error);
    z.exponent += x.exponent;
    return z;
}

static aux_Wide aux_wide_rough_log(aux_Wide x) { return aux_wide(log(aux_wide_lead(x)) + x.exponent*log(16777216)); }

static aux_Wide aux_wide_neg(aux_Wide x)
{
    for (int i = 0; i < 11; i++) x.limb[i] = -x.limb[i];
    return x;
}

static aux_Wide aux_wide_add(aux_Wide x, aux_Wide y)
{
    double limb[26] = {0};
    if (x.exponent < y.exponent) return aux_wide_add(y, x);
    const int shift = (int)fmin(x.exponent - y.exponent, 13);
    for (int i = 0; i < 11; i++) limb[2 + i] += x.limb[i], limb[2 + shift + i] += y.limb[i];
    return aux_wide_carried(limb, x.exponent + 2, ldexp(x.error + ldexp(y.error, -24*shift), -48));
}

static aux_Wide aux_wide_sub(aux_Wide x, aux_Wide y) { return aux_wide_add(x, aux_wide_neg(y)); }

static int aux_wide_less(aux_Wide x, aux_Wide y) { return aux_wide_lead(aux_wide_sub(x, y)) < 0; }

static aux_Wide aux_wide_mul(aux_Wide x, aux_Wide y)
{
    double limb[26] = {0};
    const double error = fabs(aux_wide_lead(x))*y.error + x.error*(fabs(aux_wide_lead(y)) + y.error);
    for (int i = 0; i < 11; i++)
        for (int j = 0; j < 11; j++) limb[2 + i + j] += x.limb[i]*y.limb[j];
    return aux_wide_carried(limb, x.exponent + y.exponent + 2, ldexp(error, -48));
}

/* The reciprocal in doubles, and the series of 1/(1 - rest). */
static aux_Wide aux_wide_div(aux_Wide x, aux_Wide y)
{
    aux_Wide start = aux_wide(1/aux_wide_lead(y)), one = aux_wide(1), total = {{0}, 0, 2};
    if (!(fabs(aux_wide_lead(y)) > 2*y.error)) return aux_wide_nan();
    start.exponent -= y.exponent;
    const aux_Wide rest = aux_wide_sub(one, aux_wide_mul(y, start));
    for (int k = 0; k < 5; k++) total = aux_wide_add(one, aux_wide_mul(rest, total));
    return aux_wide_mul(aux_wide_mul(x, start), total);
}

/* The last of a list of sums of products. The leaves are numbered from 2, and each sum takes the next number.
   A code is the number of a factor, with a minus sign if that ends its term. 0 ends a sum, and 1 also inverts it. */
static aux_Wide aux_wide_table(int length, const int *codes, int count, const aux_Wide *leaves)
{
    int sums = 0;
    for (int i = 0; i < length; i++) sums += codes[i] == 0 || codes[i] == 1;
    aux_Wide known[sums], total = aux_wide(0), term = aux_wide(1);
    for (int i = sums = 0; i < length; i++) {
        const int k = (codes[i] < 0 ? -codes[i] : codes[i]) - 2;
        if (k >= 0) term = aux_wide_mul(term, k < count ? leaves[k] : known[k - count]);
        else known[sums++] = codes[i] ? aux_wide_div(aux_wide(1), total) : total, total = aux_wide(0);
        if (codes[i] < 0) total = aux_wide_add(total, term), term = aux_wide(1);
    }
    return known[sums - 1];
}
