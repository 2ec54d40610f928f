package aegis.e2e;

import static org.junit.platform.commons.support.AnnotationSupport.findAnnotatedFieldValues;

import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.OnEachRung;
import java.io.IOException;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.params.Parameter;

/** Records the rung of each test that passes. JUnit loads it as a service, for every test. */
public final class LiveRungRecorder implements AfterEachCallback {
  @Override
  public void afterEach(ExtensionContext context) throws IOException {
    if (context.getExecutionException().isPresent()) {
      return;
    }
    Object test = context.getRequiredTestInstance();
    if (test instanceof OnSel4) {
      Live.recordRung("sel4");
    } else if (test instanceof OnEachRung) {
      Live.recordRung(findAnnotatedFieldValues(test, Parameter.class, String.class).get(0));
    }
  }
}
