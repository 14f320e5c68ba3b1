#include "base/text.h"
#include "doctor/checkup.h"

void finding_add(finding_list *findings, const char *area, const char *subject,
		 enum verdict verdict, const char *format, ...)
{
	AUTO_FREE char *text = TEXT_FORMAT_ARGUMENTS(format);
	struct finding finding = { area, subject, verdict };
	char *rest = text;

	finding.detail = text_make_safe(text_copy(strsep(&rest, "\n")));
	for (char *line; (line = strsep(&rest, "\n"));)
		text_append(&finding.fix, "%s%s", finding.fix ? ". " : "", text_make_safe(line));
	vector_push(findings, finding);
}

void finding_list_free(finding_list *findings)
{
	vector_for_each(finding, findings) {
		free(finding->detail);
		free(finding->fix);
	}
	vector_free(findings);
}
