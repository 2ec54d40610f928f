package aegis.host.audit;

/**
 * A record that has no place in the chain yet.
 *
 * @param millis when its event happened, since the epoch
 * @param host the random name of the host that it happened in
 * @param fields its own fields, as JSON without the braces
 */
record PendingRecord(long millis, String host, String fields) {}
