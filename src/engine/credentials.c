/* A caller is recognised on the loop, under the configuration of that moment. By the time the
 * command runs, a reload or a sign-out may have ended that. */
#include "engine/transaction.h"

#include "store/sign_ins.h"

Instant transaction_steady_now(const Transaction *transaction)
{
    return transaction->batch->now + transaction->batch->clock_set_back;
}

static bool is_same_caller(Caller a, Caller b)
{
    return a.role == b.role && g_strcmp0(a.name, b.name) == 0;
}

bool transaction_check_credential(Transaction *transaction, Caller caller,
                                  const Credential *credential, GError **error)
{
    const Config *config = transaction->batch->config;
    Instant until;
    switch (credential->type) {
    case CREDENTIAL_NONE:
        break;
    case CREDENTIAL_KEY:
        return is_same_caller(config_caller(config, &credential->digest), caller) ||
               fail(error, PROBLEM_UNAUTHORIZED, "This key is no longer in the configuration.");
    case CREDENTIAL_COOKIE: {
        const Person *person = sign_ins_find(transaction->db, config, &credential->digest,
                                             transaction_steady_now(transaction), &until);
        return (person && is_same_caller((Caller){CALLER_PERSON, person->id}, caller)) ||
               fail(error, PROBLEM_UNAUTHORIZED, "This sign-in has ended. Sign in again.");
    }
    case CREDENTIAL_CONFIG:
        return (digest_equal(&credential->digest, &config->fingerprint) &&
                credential->generation == config_generation(config)) ||
               fail(error, PROBLEM_UNAVAILABLE,
                    "The configuration changed while this was on its way. Try again.");
    }
    return caller.role == CALLER_NOBODY ||
           fail(error, PROBLEM_UNAUTHORIZED, "This came without a credential.");
}
