#include "words.h"

#include <stdlib.h>
#include <string.h>

#include "util.h"

#define BATCH_WORDS 8192
#define FIRST_SLOTS 1024
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct batch {
	struct word words[BATCH_WORDS];
	size_t count;
};

/* Open addressing; a slot with a count of 0 is free. */
struct table {
	struct word *slots;
	size_t size, used;
};

/* Helpers are inlined so that their samples count for the traced function that uses them. */
#define HELPER static inline __attribute__((always_inline))

HELPER bool in_word(char character)
{
	unsigned char byte = (unsigned char)character;

	return byte >= 0x80 || byte == '_' || (byte >= '0' && byte <= '9') ||
	       ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

HELPER int compare_text(const struct word *a, const struct word *b)
{
	for (uint32_t i = 0; i < a->length && i < b->length; i++)
		if (a->text[i] != b->text[i])
			return (unsigned char)a->text[i] - (unsigned char)b->text[i];
	return (a->length > b->length) - (a->length < b->length);
}

HELPER bool ranks_before(const struct word *a, const struct word *b)
{
	return a->count != b->count ? a->count > b->count : compare_text(a, b) < 0;
}

HELPER void add_word(struct table *table, const struct word *word)
{
	uint64_t hash = 0;
	size_t at;

	for (uint32_t i = 0; i < word->length; i++)
		hash = (hash + (unsigned char)word->text[i]) * UINT64_C(0x9e3779b97f4a7c15);
	at = (size_t)(hash >> 32) & (table->size - 1);
	while (table->slots[at].count && compare_text(&table->slots[at], word) != 0)
		at = (at + 1) & (table->size - 1);
	if (table->slots[at].count) {
		table->slots[at].count += word->count;
	} else {
		table->slots[at] = *word;
		table->used++;
	}
}

TRACEABLE(split_words)
static void split_words(const char **text, const char *end, struct batch *batch)
{
	const char *at = *text;

	for (batch->count = 0; at < end && batch->count < BATCH_WORDS;) {
		const char *start = at;

		while (at < end && in_word(*at))
			at++;
		if (at > start)
			batch->words[batch->count++] =
				(struct word){ start, (uint32_t)(at - start), 1 };
		else
			at++;
	}
	*text = at;
}

TRACEABLE(grow_table)
static void grow_table(struct table *table)
{
	struct table old = *table;
	size_t size = old.size ? 2 * old.size : FIRST_SLOTS;

	*table = (struct table){ allocate(size, sizeof(struct word)), size, 0 };
	for (size_t i = 0; i < old.size; i++)
		if (old.slots[i].count)
			add_word(table, &old.slots[i]);
	free(old.slots);
}

TRACEABLE(count_words)
static void count_words(struct table *table, const struct batch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		if (2 * table->used >= table->size)
			TRACE(grow_table, table);
		add_word(table, &batch->words[i]);
	}
}

/* Merges each pair of sorted runs of `run` words. */
TRACEABLE(merge_runs)
static void merge_runs(const struct word *from, struct word *to, size_t count, size_t run)
{
	for (size_t start = 0; start < count; start += 2 * run) {
		size_t middle = start + run < count ? start + run : count;
		size_t end = middle + run < count ? middle + run : count;

		for (size_t left = start, right = middle, out = start; out < end; out++)
			if (right == end ||
			    (left < middle && ranks_before(from + left, from + right)))
				to[out] = from[left++];
			else
				to[out] = from[right++];
	}
}

TRACEABLE(sort_words)
static void sort_words(struct table *table, struct ranking *ranking)
{
	struct word *words = allocate(table->used, sizeof(*words)), *spare = table->slots;
	size_t count = 0;

	for (size_t i = 0; i < table->size; i++)
		if (table->slots[i].count)
			words[count++] = table->slots[i];
	for (size_t run = 1; run < count; run *= 2) {
		struct word *merged = spare;

		TRACE(merge_runs, words, merged, count, run);
		spare = words;
		words = merged;
	}
	free(spare);
	ranking->words = words;
	ranking->distinct = count;
}

TRACEABLE(rank_words)
static void rank_words(const char *text, const char *end, struct ranking *ranking)
{
	static struct batch batch;
	struct table table = { 0 };

	while (text < end) {
		TRACE(split_words, &text, end, &batch);
		TRACE(count_words, &table, &batch);
		ranking->total += batch.count;
	}
	TRACE(sort_words, &table, ranking);
}

const struct function *const functions[FUNCTION_COUNT] = {
	&rank_words_function, &split_words_function, &count_words_function,
	&grow_table_function, &sort_words_function,  &merge_runs_function,
};

struct ranking words_rank(const char *text, size_t size)
{
	size_t skipped = size >= 3 && memcmp(text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
	struct ranking ranking = { 0 };

	TRACE(rank_words, text + skipped, text + size, &ranking);
	return ranking;
}
