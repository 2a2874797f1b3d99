#include "suites.h"

#include "base/jwt.h"
#include "channels/webhook.h"

START_TEST(only_an_untouched_token_of_ours_verifies)
{
    g_autoptr(Keyring) ours = keyring_new();
    g_autoptr(Keyring) theirs = keyring_new();
    keyring_add(ours, &(Seed){{1}});
    keyring_add(theirs, &(Seed){{2}});
    g_autofree char *token = jwt_sign(ours, "{\"version\":1}");
    ck_assert_int_eq(json_get_int(jwt_verify(ours, scratch, token), "version"), 1);
    ck_assert_ptr_null(jwt_verify(theirs, scratch, token));

    for (char *letter = token; *letter; letter++) {
        char was = *letter;
        *letter = was == 'A' ? 'B' : 'A';
        ck_assert_ptr_null(jwt_verify(ours, scratch, token));
        *letter = '\0';
        ck_assert_ptr_null(jwt_verify(ours, scratch, token));
        *letter = was;
    }
    /* {"alg":"none"} */
    ck_assert_ptr_null(jwt_verify(ours, scratch, "eyJhbGciOiJub25lIn0.eyJ2ZXJzaW9uIjoxfQ."));
}
END_TEST

/* Signed by the npm package standardwebhooks 1.4.2. */
START_TEST(webhook_signature_matches_the_reference)
{
    const char *key = "fake standard webhooks key no. 1";
    g_autoptr(GString) body = g_string_new(
        quoted("{'type':'approval.decided','data':{'id':'req_7','decision':'approved'}}"));
    g_autofree char *signature =
        webhook_signature((Span){key, strlen(key)}, "msg_1", "1800000000", body);
    ck_assert_str_eq(signature, "v1,8B3e35RGzHAvW/9TWN1RSsdJjrnXCKDuG4mgwomxHUg=");
}
END_TEST

void add_signing_tests(TCase *tests)
{
    tcase_add_test(tests, only_an_untouched_token_of_ours_verifies);
    tcase_add_test(tests, webhook_signature_matches_the_reference);
}
