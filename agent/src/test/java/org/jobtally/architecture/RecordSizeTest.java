package org.jobtally.architecture;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class RecordSizeTest {
    @Test
    void noRecordHasMoreThanTwelveComponents() {
        assertThat(new ClassFileImporter()
                        .withImportOption(new ImportOption.DoNotIncludeTests())
                        .importPackages("org.jobtally"))
                .filteredOn(JavaClass::isRecord)
                .isNotEmpty()
                .filteredOn(record -> record.reflect().getRecordComponents().length > 12)
                .isEmpty();
    }
}
