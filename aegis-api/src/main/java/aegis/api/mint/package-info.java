/**
 * The only implementations of the sealed API, exported to the host and to {@code aegis.test} alone.
 * Each wraps an object of the host's, so an agent can neither make one nor reach what is behind it.
 * Not a supported API.
 */
package aegis.api.mint;
