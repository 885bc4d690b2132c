-- +goose Up

-- Whether a signature has the four bits of a list that follow the first few. A list that ends sooner asks for fewer.
CREATE FUNCTION has_four_bits(signature bytea, bits integer[], skipped integer) RETURNS boolean LANGUAGE sql IMMUTABLE
    RETURN coalesce(get_bit(signature, bits[skipped + 1]), 1) = 1
        AND coalesce(get_bit(signature, bits[skipped + 2]), 1) = 1
        AND coalesce(get_bit(signature, bits[skipped + 3]), 1) = 1
        AND coalesce(get_bit(signature, bits[skipped + 4]), 1) = 1;

-- Whether it has all of a query's bits, which are 24 at most. Spelled out, the test stops at the first bit that is missing.
CREATE FUNCTION has_query_bits(signature bytea, bits integer[]) RETURNS boolean LANGUAGE sql IMMUTABLE
    RETURN has_four_bits(signature, bits, 0) AND has_four_bits(signature, bits, 4) AND has_four_bits(signature, bits, 8)
        AND has_four_bits(signature, bits, 12) AND has_four_bits(signature, bits, 16) AND has_four_bits(signature, bits, 20);
