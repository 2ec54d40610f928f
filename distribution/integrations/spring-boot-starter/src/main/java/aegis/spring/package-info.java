/** Sets up Aegis in a Spring Boot application, with tools for Spring AI. */
@NullMarked
package aegis.spring;

import org.jspecify.annotations.NullMarked;
