#include "util/decimal.h"

#include <string.h>

enum { MAX_EXPONENT = 999999999, PLAIN_UP_TO = 21, PLAIN_DOWN_TO = -6 };

/* The value 0.DIGITS times ten to the `point`. The digits, from `first` up to `last`, have no zero
 * at either end but may have the decimal point among them. Zero has no digits. */
typedef struct {
    int sign;
    const char *first;
    const char *last;
    int64_t point;
} Decimal;

static const char *skip_digits(const char *at)
{
    while (g_ascii_isdigit(*at))
        at++;
    return at;
}

/* Returns the end of the exponent, or NULL. */
static const char *parse_exponent(const char *at, int64_t *exponent)
{
    *exponent = 0;
    if (*at != 'e' && *at != 'E')
        return at;
    const char *digits = at + 1 + (at[1] == '+' || at[1] == '-');
    if (!g_ascii_isdigit(*digits))
        return NULL;
    *exponent = g_ascii_strtoll(at + 1, NULL, 10);
    return *exponent > MAX_EXPONENT || *exponent < -MAX_EXPONENT ? NULL : skip_digits(digits);
}

/* Returns the end of the number, or NULL. */
static const char *parse_decimal(const char *text, Decimal *number)
{
    const char *first = text + (*text == '-');
    const char *point = skip_digits(first);
    if (point == first || (*first == '0' && point > first + 1))
        return NULL;
    const char *last = *point == '.' ? skip_digits(point + 1) : point;
    if (last == point + 1)
        return NULL;
    int64_t exponent;
    const char *end = parse_exponent(last, &exponent);
    if (!end)
        return NULL;

    while (first < last && (*first == '0' || *first == '.'))
        first++;
    while (first < last && (last[-1] == '0' || last[-1] == '.'))
        last--;
    int sign = *text == '-' ? -1 : 1;
    *number = (Decimal){first < last ? sign : 0, first, last,
                        exponent + (point - first) + (first > point)};
    return end;
}

static void append_zeros(GString *out, int64_t count)
{
    for (; count > 0; count--)
        g_string_append_c(out, '0');
}

static void format_canonical(GString *out, const Decimal *number)
{
    for (const char *digit = number->first; digit < number->last; digit++)
        if (*digit != '.')
            g_string_append_c(out, *digit);
    int64_t count = (int64_t)out->len;
    int64_t point = number->point;

    if (point > PLAIN_UP_TO || point <= PLAIN_DOWN_TO) {
        if (count > 1)
            g_string_insert_c(out, 1, '.');
        g_string_append_printf(out, "e%+" G_GINT64_FORMAT, point - 1);
    } else if (point >= count) {
        append_zeros(out, point - count);
    } else if (point > 0) {
        g_string_insert_c(out, point, '.');
    } else {
        g_string_prepend_len(out, "0.00000", 2 - point);
    }
    if (number->sign < 0)
        g_string_prepend_c(out, '-');
}

const char *decimal_read(Arena *arena, const char *text, const char **end)
{
    Decimal number;
    *end = parse_decimal(text, &number);
    if (!*end)
        return NULL;
    if (!number.sign)
        return "0";
    if (skip_digits(text) == *end && number.point <= PLAIN_UP_TO)
        return arena_copy(arena, text, (size_t)(*end - text));
    /* Refuse a number whose canonical form would have an exponent too large to parse again. */
    if (ABS(number.point - 1) > MAX_EXPONENT)
        return NULL;
    g_autoptr(GString) out = g_string_new(NULL);
    format_canonical(out, &number);
    return arena_copy(arena, out->str, out->len);
}

static int compare_magnitude(Decimal a, Decimal b)
{
    if (a.point != b.point)
        return a.point < b.point ? -1 : 1;
    for (; a.first < a.last && b.first < b.last; a.first++, b.first++) {
        a.first += *a.first == '.';
        b.first += *b.first == '.';
        if (*a.first != *b.first)
            return *a.first - *b.first;
    }
    return (a.first < a.last) - (b.first < b.last);
}

int decimal_compare(const char *a, const char *b)
{
    Decimal left = {0};
    Decimal right = {0};
    parse_decimal(a, &left);
    parse_decimal(b, &right);
    if (left.sign != right.sign)
        return left.sign - right.sign;
    return left.sign * compare_magnitude(left, right);
}

enum { FIXED_PLACES = 18, FIXED_WHOLE_DIGITS = 19 };

bool decimal_to_fixed(const char *text, FixedPoint *value)
{
    Decimal number = {0};
    parse_decimal(text, &number);
    *value = 0;
    if (number.sign <= 0)
        return !number.sign;
    bool is_too_large = number.point > FIXED_WHOLE_DIGITS;
    if (is_too_large)
        parse_decimal("1e19", &number);
    for (int64_t place = -FIXED_PLACES; place < number.point; place++) {
        number.first += number.first < number.last && *number.first == '.';
        *value = *value * 10 + (number.first < number.last ? *number.first++ - '0' : 0);
    }
    bool is_rounded = number.first < number.last;
    *value += is_rounded;
    return !is_too_large && !is_rounded;
}

const char *decimal_from_fixed(Arena *arena, FixedPoint value)
{
    g_autoptr(GString) text = g_string_new("e-18");
    do
        g_string_prepend_c(text, (char)('0' + (int)(value % 10)));
    while (value /= 10);
    const char *end;
    return decimal_read(arena, text->str, &end);
}
