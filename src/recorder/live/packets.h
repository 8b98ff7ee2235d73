// The live viewer's signed packets, as the text that crosses the relay.
#pragma once

#include "recorder/basics.h"
#include "spark/spark.pb-c.h"

#include <openssl/evp.h>

// Takes a tenth of a second or more. NULL if OpenSSL refuses.
EVP_PKEY *packets_new_key(void);
GBytes *packets_public_key(EVP_PKEY *key);

// `message` is a packed Packet. NULL if OpenSSL refuses.
char *packets_seal(EVP_PKEY *key, GBytes *message);

// All that a viewer can say.
typedef struct {
    bool is_ping; // or else the viewer has just joined
    int32_t ping_data;
    char *id;          // letters, digits and dashes
    char *description; // short and printable
    char *key;         // in base64
} viewer_packet;

// NULL unless the text is a viewer's packet, signed with the key that it carries.
viewer_packet *packets_open(const char *text);
void viewer_packet_free(viewer_packet *packet);
