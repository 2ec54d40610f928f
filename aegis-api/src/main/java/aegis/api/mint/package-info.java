/**
 * The only implementations of the sealed API, exported to the host alone. Each is a closed shell
 * over the host's own object, so an agent can neither make one nor reach what is behind it. Not a
 * supported API.
 */
package aegis.api.mint;
