include: "questions.smk"
