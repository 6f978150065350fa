"""The columns and levels of the example datasets, in words that a letter can use."""

#: The levels of the loans' columns from low to high, each with its words for a borrower.
YEARS = {
    "< 1 yr": "under 1 year",
    "1 <= ... < 4 yrs": "1 to 3 years",
    "4 <= ... < 7 yrs": "4 to 6 years",
    ">= 7 yrs": "7 years or more",
}
CHECKING = {
    "no checking account": "no account",
    "... < 0 DM": "overdrawn",
    "0<= ... < 200 DM": "0 to 199 DM",
    "... >= 200 DM / salary for at least 1 year": "200 DM or more, or salary paid in for a year",
}
SAVINGS = {
    "unknown/no savings account": "none known",
    "... < 100 DM": "under 100 DM",
    "100 <= ... < 500 DM": "100 to 499 DM",
    "500 <= ... < 1000 DM": "500 to 999 DM",
    "... >= 1000 DM": "1,000 DM or more",
}
INSTALLMENTS = {
    "< 20": "under 20% of income",
    "20 <= ... < 25": "20 to 24% of income",
    "25 <= ... < 35": "25 to 34% of income",
    ">= 35": "35% of income or more",
}
LOAN_LABELS = {
    "credit_risk": "credit risk",
    "status": "checking account",
    "duration": "term",
    "amount": "loan amount",
    "purpose": "purpose of the loan",
    "installment_rate": "installments",
    "employment_duration": "time in present job",
    "personal_status_sex": "sex and marital status",
    "other_debtors": "co-applicant or guarantor",
    "present_residence": "time at present address",
    "number_credits": "number of loans with us",
    "people_liable": "number of dependents",
    "credit_history": "credit history",
    "other_installment_plans": "other installment plans",
    "foreign_worker": "foreign worker",
}
LOAN_LEVELS = {
    "status": CHECKING,
    "savings": SAVINGS,
    "installment_rate": INSTALLMENTS,
    "employment_duration": YEARS,
    "present_residence": YEARS,
    "credit_history": {
        "all credits at this bank paid back duly": "all loans with us repaid on time",
        "critical account/other credits elsewhere": "a critical account, or loans elsewhere",
        "delay in paying off in the past": "an earlier loan repaid late",
        "existing credits paid back duly till now": "present loans paid on time so far",
        "no credits taken/all credits paid back duly": "no loans, or all repaid on time",
    },
    "purpose": {
        "car (new)": "a new car",
        "car (used)": "a used car",
        "furniture/equipment": "furniture or equipment",
        "radio/television": "a radio or television",
        "others": "other",
    },
    "property": {
        "building soc. savings agr. / life insurance": "a savings plan or life insurance",
        "car or other": "a car or other property",
        "unknown / no property": "none known",
    },
    "other_installment_plans": {"bank": "with a bank", "stores": "with stores"},
    "housing": {"for free": "rent-free", "rent": "rented", "own": "owned"},
    "number_credits": {"2-3": "2 or 3", "4-5": "4 or 5", ">= 6": "6 or more"},
    "job": {
        "manager/self-empl/highly qualif. employee": "manager, self-employed or highly qualified",
        "skilled employee/official": "skilled employee or official",
        "unemployed/unskilled - non-resident": "unemployed, or unskilled and not resident",
        "unskilled - resident": "unskilled",
    },
    "telephone": {"no": "none", "yes (under customer name)": "in your name"},
}
GERMAN_LABELS = {
    "checking_status": "checking account",
    "duration": "term",
    "credit_amount": "loan amount",
    "purpose": "purpose of the loan",
    "savings_status": "savings",
    "employment": "time in present job",
    "installment_commitment": "installment band",
    "other_parties": "co-applicant or guarantor",
    "residence_since": "band of time at present address",
    "property_magnitude": "property",
    "existing_credits": "number of loans with us",
    "num_dependents": "number of dependents",
    "own_telephone": "telephone",
}
GERMAN_LEVELS = {
    "checking_status": {
        "no checking": "no account",
        "<0": "overdrawn",
        "0<=X<200": "0 to 199 DM",
        ">=200": "200 DM or more",
    },
    "savings_status": dict(
        zip(
            ["no known savings", "<100", "100<=X<500", "500<=X<1000", ">=1000"],
            SAVINGS.values(),
            strict=True,
        )
    ),
    "employment": dict(zip(["<1", "1<=X<4", "4<=X<7", ">=7"], YEARS.values(), strict=True)),
    "credit_history": {
        "all paid": "all loans with us repaid",
        "critical/other existing credit": "a critical account, or loans elsewhere",
        "delayed previously": "an earlier loan repaid late",
        "existing paid": "present loans paid so far",
        "no credits/all paid": "no loans, or all repaid",
    },
    "job": {
        "high qualif/self emp/mgmt": "manager, self-employed or highly qualified",
        "unemp/unskilled non res": "unemployed, or unskilled and not resident",
    },
    "other_payment_plans": LOAN_LEVELS["other_installment_plans"],
    "housing": LOAN_LEVELS["housing"],
}
ADULT_LABELS = {
    "workclass": "type of employer",
    "education-num": "level of education",
    "marital-status": "marital status",
    "capital-gain": "capital gains",
    "capital-loss": "capital losses",
    "hours-per-week": "working week",
    "relationship": "place in the household",
}
_SCHOOLING = (
    *("preschool", "grades 1 to 4", "grade 5 or 6", "grade 7 or 8"),
    *(f"grade {grade}" for grade in range(9, 13)),
    *("high school diploma", "some college", "vocational degree", "associate degree"),
    *("bachelor's degree", "master's degree", "professional degree", "doctorate"),
)
ADULT_LEVELS = {
    "education-num": {str(code): label for code, label in enumerate(_SCHOOLING, 1)},
    "workclass": {
        "Private": "private company",
        "Local-gov": "local government",
        "State-gov": "state government",
        "Federal-gov": "federal government",
        "Self-emp-inc": "own company",
        "Self-emp-not-inc": "self-employed",
        "Without-pay": "unpaid work",
    },
    "occupation": {
        "Adm-clerical": "office work",
        "Armed-Forces": "armed forces",
        "Craft-repair": "crafts and repairs",
        "Exec-managerial": "management",
        "Farming-fishing": "farming and fishing",
        "Handlers-cleaners": "handling and cleaning",
        "Machine-op-inspct": "operating machines",
        "Other-service": "other services",
        "Priv-house-serv": "domestic service",
        "Prof-specialty": "a profession",
        "Protective-serv": "protective services",
        "Sales": "sales",
        "Tech-support": "technical support",
        "Transport-moving": "transport",
    },
    "marital-status": {
        "Divorced": "divorced",
        "Married-AF-spouse": "married, spouse in the armed forces",
        "Married-civ-spouse": "married",
        "Married-spouse-absent": "married, living apart",
        "Never-married": "never married",
        "Separated": "separated",
        "Widowed": "widowed",
    },
    "relationship": {
        "Husband": "husband",
        "Wife": "wife",
        "Unmarried": "unmarried",
        "Not-in-family": "not in a family",
        "Other-relative": "other relative",
        "Own-child": "son or daughter",
    },
}
