/** Confined tools for the AI services of LangChain4j. */
@NullMarked
package aegis.langchain4j;

import org.jspecify.annotations.NullMarked;
