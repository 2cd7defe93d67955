/* What takes Unicode's tables, which ICU holds. It is loaded when the first character outside ASCII needs it. */
#pragma once

#include "query/func/kernel.h"

enum character_class { CHARACTER_UPPER, CHARACTER_LOWER, CHARACTER_DIGIT, CHARACTER_OTHER, CHARACTER_CLASS_COUNT };

MUST_CHECK int unicode_classify(uint32_t character, enum character_class *class, struct error *err);
/* As Java's toUpperCase and toLowerCase. The result lies in the call's arena. It uses the call's state. */
MUST_CHECK int unicode_change_case(const struct call *call, struct slice text, bool upper, struct slice *out);
