/* `okayd key`: generates an API key or a webhook secret. */
#include "console/options.h"

#include "console/print.h"
#include "util/digest.h"
#include "util/json_write.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>

static char *webhook_secret(void)
{
    uint8_t bytes[33]; /* A multiple of three, so that its base64 has no padding. */
    randombytes_buf(bytes, sizeof bytes);
    g_autofree char *encoded = g_base64_encode(bytes, sizeof bytes);
    return g_strconcat("whsec_", encoded, NULL);
}

static Exit run(Invocation *cli)
{
    gboolean for_webhook = FALSE;
    cli_flag(cli, "webhook", &for_webhook, "Make a secret for a webhook or a callback instead");
    cli_takes_json(cli);
    if (!cli_parse(cli, 0, 0))
        return EXIT_ERROR;
    g_autofree char *key = for_webhook ? webhook_secret() : random_text(CLI_KEY_PREFIX);
    Digest digest = digest_of(key, strlen(key));
    if (!cli->json) {
        puts(key);
        if (!for_webhook)
            cli_note("Give the key to its holder. In the configuration, write key: %s",
                     digest_text(&digest).text);
        return EXIT_YES;
    }
    g_autoptr(GString) out = g_string_new(NULL);
    json_open_object(out, NULL);
    json_put_text(out, for_webhook ? "secret" : "key", key);
    if (!for_webhook)
        json_put_text(out, "digest", digest_text(&digest).text);
    json_close_object(out);
    print_json(out->str);
    return EXIT_YES;
}

const CliCommand key_command = {"key", "", "Make a key for an agent or a person.",
                                "The key goes to standard output. Its digest, which is all that "
                                "the configuration needs, goes to\n"
                                "standard error.\n\n"
                                "Examples:\n"
                                "  okayd key\n"
                                "  okayd key --webhook > feed.secret",
                                run};
